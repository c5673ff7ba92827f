static_only = get_option('default_library') == 'static'
private_libraries = '-lstdc++ -lm -ldl -pthread'

package = configuration_data({
  'VERSION': meson.project_version(),
  'LIBDIR_TO_PREFIX': relative_paths['libdir_to_prefix'],
  'LIBDIR_TO_INCLUDEDIR': relative_paths['libdir_to_includedir'],
  'LIBS': static_only ? private_libraries : '',
  'PRIVATE_LIBS': static_only ? '' : private_libraries,
  'KIND': static_only ? 'STATIC' : 'SHARED',
  'FILE': static_only ? 'libaccel.a' : 'libaccel.so.' + meson.project_version(),
})

# Meson's own generators need CMake, or write the prefix into the file.
foreach file, folder : {
  'accel.pc': 'pkgconfig',
  'accel-config.cmake': 'cmake/accel',
  'accel-config-version.cmake': 'cmake/accel',
}
  configure_file(input: file + '.in', output: file, configuration: package, install_dir: get_option('libdir') / folder)
endforeach
