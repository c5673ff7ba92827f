test_includes = include_directories('.')
test_needs = [cli, helper, accel_library]
test_sources = files(
  'support/machine.cpp',
  'support/scratch.cpp',
)

test_config = configuration_data()
test_config.set_quoted('TEST_BUILD_FOLDER', meson.current_build_dir())
test_config.set_quoted('TEST_SOURCE_FOLDER', meson.project_source_root())
test_config.set_quoted('TEST_EMULATOR', meson.get_external_property('emulator', ''))
configure_file(output: 'test_config.hpp', configuration: test_config)

subdir('sim')
if with_api['opencl'] and with_api['vulkan']
  subdir('khronos')
endif

accel_tests = executable(
  'accel-tests',
  test_sources,
  include_directories: test_includes,
  dependencies: [gtest, gmock, accel_dep, core_dep, khronos_headers],
  # Optimising the tests would double the time that they take to build.
  override_options: ['optimization=0', 'debug=false'],
)
test('accel', accel_tests, depends: test_needs, protocol: 'gtest', timeout: 900)
