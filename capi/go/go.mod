module libaccel/accel

go 1.19
