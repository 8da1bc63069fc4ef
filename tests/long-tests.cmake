# The tests that `make test` leaves to `make test-long`, as patterns of whole names. Every part of
# the product keeps a test outside this list.
set(long_tests
    # Further drivers
    "(arena.*|buffer|buffer_random|channel|copy|launch|ordering|sharing|stream.*|t.*)\\.remote"
    "(boost\\..*|probe|example\\..*)\\.remote"
    "(buffer.*|channel.*|copy|faults|sharing|tiles|transfers|tuner|probe)\\.rusticl"
    "probe\\.(pocl-basic|two-platforms)"
    "(arena.*|arguments|buffer.*|channel.*|copy|faults|launch|memory)\\.intel-.*"
    "(sharing|stream.*|threads|tiles|transfers|tuner)\\.intel-.*"
    "check\\.(intel|new-pocl)\\..*"
    "check\\.(generated|regressions)\\.(intel|rusticl)"
    "check\\.(generated\\.rocm|rocm\\.cases|rusticl\\..*|cases\\.all-drivers)"
    "check\\.kernels\\..*\\.(intel|rusticl|rocm)"
    # One part under another, or beside another tool
    "check\\.library\\..*\\.rusticl"
    "check\\.library\\.(arena|buffer.*|channel|copy|faults|sharing|threads|transfers|tuner)\\.pocl"
    "check\\.library\\.(stream_ports|tiles)\\.pocl"
    "check\\.example\\.(stencil|stream_filter|tiled_cholesky)"
    "check\\.(gdb|unprivileged|asan)\\..*"
    "real\\..*"
    # Many rounds, much memory, or a build of their own
    "check\\.kernels\\.(more-.*|bounds-only|dialects|footprints|launches|shadows)\\.pocl"
    "check\\.kernels\\.oclgrind"
    "check\\.(cases|cases\\.no-watchpoints|sources\\.(binaries|builds))"
    "check\\.kernels\\.(generated|harmless|report|unset)\\.pocl"
    "buffer_faults\\.pocl"
    "example\\.(stencil|tiled_cholesky)"
    "channel(_choice)?\\.pocl"
    "walks\\.(query|refusal|shortage)"
    "(large|soak)\\.pocl"
    "check\\.rules\\.(aliases|host_lifetimes|host_maps|host_transfers|kernel_arguments)"
    "check\\.rules\\.(bounds|command_buffers|late_bugs|svm_access|svm_pointers)"
    "probe\\.(odd-driver|rules)"
    "trace\\.(boost|hardships|threads\\.pocl)"
    "python\\.(checked|example\\..*|install\\..*|rusticl)"
    "cpp\\.(mistakes\\.clang|rusticl)"
    "check\\.(cpp|example\\.cpp_.*)"
    "install\\.(deb|fetch)")
