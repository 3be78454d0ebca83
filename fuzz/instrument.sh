#!/bin/sh
# As Cargo's wrapper for workspace members, this instruments our code alone, so that the compiled
# dependencies are shared with the ordinary build.
exec "$@" -Cpasses=sancov-module \
  -Cllvm-args=-sanitizer-coverage-level=4 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
  -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares \
  -Cdebug-assertions -Coverflow-checks -Copt-level=1
