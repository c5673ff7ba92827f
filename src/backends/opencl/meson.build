driver_sources += files('api.cpp', 'backend.cpp', 'device.cpp')
