#!/bin/sh
# -I: no other Python's variables or packages. -X utf8: Hangul paths work in any locale.
exec /opt/shiftmate/bin/python3 -I -X utf8 -m shiftmate_launch "$@"
