test_includes = include_directories('.')
test_needs = [cli, helper, accel_library]
test_sources = files(
  'amd/real_runtime_test.cpp',
  'backends/cpu_test.cpp',
  'backends/cuda_test.cpp',
  'backends/hip_test.cpp',
  'backends/hip_runtime_test.cpp',
  'capi/boundary_test.cpp',
  'capi/guest_test.cpp',
  'cli/cli_test.cpp',
  'cli/expected_output_test.cpp',
  'diagnosis/amd_test.cpp',
  'diagnosis/evidence_test.cpp',
  'diagnosis/field_test.cpp',
  'diagnosis/rules_test.cpp',
  'diagnosis/windows_test.cpp',
  'discovery/cache_test.cpp',
  'discovery/isolation_test.cpp',
  'discovery/own_helper_test.cpp',
  'discovery/quick_test.cpp',
  'discovery/topology_test.cpp',
  'discovery/triton_test.cpp',
  'formats/builds_test.cpp',
  'formats/bundles_test.cpp',
  'formats/snapshot_test.cpp',
  'launch/environment_test.cpp',
  'launch/pick_test.cpp',
  'launch/run_test.cpp',
  'layers_test.cpp',
  'manual_test.cpp',
  'nvidia/real_files_test.cpp',
  'policy/adapters_test.cpp',
  'policy/amd_test.cpp',
  'policy/capabilities_test.cpp',
  'policy/compatibility_test.cpp',
  'policy/connected_test.cpp',
  'policy/fit_test.cpp',
  'policy/require_test.cpp',
  'policy/selection_test.cpp',
  'products/archive_test.cpp',
  'products/folder_test.cpp',
  'products/follow_test.cpp',
  'products/windows_test.cpp',
  'support/machine.cpp',
  'support/mock.cpp',
  'support/release.cpp',
  'support/scratch.cpp',
  'support/topology.cpp',
)

test_config = configuration_data()
test_config.set_quoted('TEST_BUILD_FOLDER', meson.current_build_dir())
test_config.set_quoted('TEST_SOURCE_FOLDER', meson.project_source_root())
test_config.set_quoted('TEST_EMULATOR', meson.get_external_property('emulator', ''))
configure_file(output: 'test_config.hpp', configuration: test_config)

subdir('sim')
if not on_windows
  subdir('amd')
endif
if with_api['opencl'] and with_api['vulkan']
  subdir('khronos')
endif

if on_windows
  subdir('windows')
  test_needs += executable(
    'host',
    'capi/host.cpp',
    'capi/host_windows.cpp',
    include_directories: [test_includes, public_includes],
    link_args: ['-static', '-s', '-lntdll'],
  )
else
  test_sources += files('support/linux.cpp')
  test_needs += executable(
    'host',
    'capi/host.cpp',
    'capi/host_linux.cpp',
    include_directories: [test_includes, public_includes],
    dependencies: system_libraries,
    export_dynamic: true,
    # A test copies it, and puts a driver on this DT_RPATH.
    link_args: ['-Wl,--disable-new-dtags', '-Wl,-rpath,$ORIGIN/private'],
  )
  test_needs += executable('plain-host', 'capi/plain_host.cpp', include_directories: public_includes, dependencies: system_libraries)
endif
test_needs += executable(
  'forking-host',
  'discovery/forking_host.cpp',
  include_directories: public_includes,
  dependencies: system_libraries,
  link_args: on_windows ? '-static' : [],
)
test_needs += executable(
  'own-helper',
  'discovery/own_helper.cpp',
  include_directories: test_includes,
  dependencies: [accel_dep, system_libraries],
  link_args: on_windows ? '-static' : [],
)
# Each file would otherwise make the same templates of GoogleMock and JSON again.
several_as_one = get_option('one_unit_per_layer') ? ['unity=on', 'unity_size=8'] : []
accel_tests = executable(
  'accel-tests',
  test_sources,
  include_directories: test_includes,
  dependencies: [gtest, gmock, accel_dep, core_dep, khronos_headers],
  cpp_pch: 'support/precompiled.hpp',
  cpp_args: on_windows ? '-Wa,-mbig-obj' : [],
  link_args: on_windows ? ['-static', '-s'] : [],
  # Optimising the tests would double the time that they take to build.
  override_options: ['optimization=0', 'debug=false'] + several_as_one,
)
# Given the simulated drivers themselves, Meson would put them on every test's library path.
needs_built = custom_target(output: 'needs-built', command: ['touch', '@OUTPUT@'], depends: test_needs, build_by_default: true)
# Most of the time goes on one process at once, so the tests are dealt to two.
foreach shard : ['0', '1']
  test(
    'accel-' + shard,
    accel_tests,
    env: {'GTEST_TOTAL_SHARDS': '2', 'GTEST_SHARD_INDEX': shard},
    depends: needs_built,
    protocol: 'gtest',
    timeout: 900,
  )
endforeach

# It builds plain programs against the installed shared library, and looks at its initialisers.
python = find_program('python3', required: false)
plain_build = get_option('b_sanitize') == 'none' and get_option('default_library') == 'shared'
if python.found() and plain_build and not meson.is_cross_build() and not meson.is_subproject()
  test(
    'install',
    python,
    args: ['-m', 'unittest', 'discover', '-v', '-s', meson.current_source_dir() / 'packaging', '-p', 'test_install.py'],
    env: {'ACCEL_BUILD': meson.project_build_root()},
    depends: needs_built,
    timeout: 300,
  )
endif

benchmark_library = dependency('benchmark', required: false, include_type: 'system')
if benchmark_library.found()
  executable(
    'queries',
    'bench/queries.cpp',
    include_directories: test_includes,
    dependencies: [benchmark_library, accel_dep],
    build_by_default: false,
  )
endif

if cpp.get_id() == 'clang'
  foreach target : ['snapshot', 'arch_list', 'binary', 'pe']
    executable(
      'fuzz-' + target,
      'fuzz' / target + '.cpp',
      dependencies: core_dep,
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endforeach
endif
