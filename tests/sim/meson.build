# Real drivers are not instrumented either.
sim_options = {'include_directories': test_includes, 'override_options': ['b_sanitize=none']}
test_needs += [
  shared_library('cuda', 'cuda.cpp', soversion: '1', kwargs: sim_options),
  shared_library('cuda-old', 'cuda.cpp', cpp_args: '-DSIM_OLD_DRIVER', kwargs: sim_options),
  shared_library('nvidia-ml', 'nvml.cpp', soversion: '1', kwargs: sim_options),
  shared_library('cudart', 'cudart.cpp', soversion: '13', kwargs: sim_options),
]
