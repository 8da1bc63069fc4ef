# The tests that `make test` leaves to `make test-long`, as patterns of whole names. Every part of
# the product keeps a test outside this list.
set(long_tests
    # More drivers
    "(arena|arena_binding|buffer_random|channel|copy|launch|ordering|sharing|stream)\\.remote"
    "(boost\\..*|probe)\\.remote"
    "(buffer_random|tuner|probe)\\.rusticl"
    "probe\\.pocl-basic"
    "(arena.*|arguments|buffer.*|channel.*|faults|launch|memory|stream|threads|tuner)\\.intel-.*"
    "check\\.intel\\.(cases|command_buffers|svm_pointers)"
    "check\\.(generated|regressions)\\.intel"
    "check\\.(regressions\\.rusticl|rusticl\\.cases|cases\\.all-drivers)"
    "check\\.(intel|rusticl)\\.sources\\..*"
    # One part under another
    "check\\.library\\..*\\.rusticl"
    "check\\.library\\.(buffer_.*|channel|copy|faults|threads|transfers|tuner)\\.pocl"
    "check\\.example\\.stencil"
    "check\\.gdb\\..*"
    "real\\.(clpeak|clblast).*"
    # Many rounds, much memory, or a build of their own
    "walks\\.(query|refusal)"
    "large\\.pocl"
    "check\\.rules\\.late_bugs"
    "probe\\.(odd-driver|rules)"
    "install\\.(deb|fetch)")
