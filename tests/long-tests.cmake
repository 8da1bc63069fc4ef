# The tests that `make test` leaves to `make test-long`, as patterns of whole names. Every part of
# the product keeps a test outside this list.
set(long_tests
    # Further drivers
    "(arena.*|buffer_random|channel|copy|launch|ordering|sharing|stream|transfers)\\.remote"
    "(boost\\..*|probe|example\\.two_contexts)\\.remote"
    "(buffer.*|channel.*|copy|faults|sharing|tuner|probe)\\.rusticl"
    "probe\\.(pocl-basic|two-platforms)"
    "(arena.*|arguments|buffer.*|channel.*|copy|faults|launch|memory)\\.intel-.*"
    "(stream|threads|transfers|tuner)\\.intel-.*"
    "sharing\\.intel-(integrated|nameless)"
    "check\\.(intel|new-pocl)\\..*"
    "check\\.(generated|regressions)\\.(intel|rusticl)"
    "check\\.(generated\\.rocm|rusticl\\..*|cases\\.all-drivers)"
    "check\\.kernels\\..*\\.(intel|rusticl|rocm)"
    # One part under another, or beside another tool
    "check\\.library\\..*\\.rusticl"
    "check\\.library\\.(buffer.*|channel|copy|faults|sharing|threads|transfers|tuner)\\.pocl"
    "check\\.example\\.stencil"
    "check\\.(gdb|unprivileged|asan)\\..*"
    "real\\..*"
    # Many rounds, much memory, or a build of their own
    "check\\.kernels\\.(more-.*|bounds-only|dialects|footprints|launches|shadows)\\.pocl"
    "check\\.kernels\\.oclgrind"
    "channel\\.pocl"
    "walks\\.(query|refusal|shortage)"
    "(large|soak)\\.pocl"
    "check\\.rules\\.(aliases|host_lifetimes|host_maps|kernel_arguments|late_bugs|svm_access)"
    "probe\\.(odd-driver|rules)"
    "install\\.(deb|fetch)")
