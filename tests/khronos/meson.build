foreach api : ['opencl', 'vulkan']
  test_needs += shared_library(
    'sim-' + api,
    'sim_' + api + '.cpp',
    include_directories: test_includes,
    dependencies: khronos_headers,
    override_options: ['b_sanitize=none'],
  )
endforeach

test_sources += files('real_drivers_test.cpp', 'simulated_drivers_test.cpp')
