#!/bin/sh
# Debian packages: elixir erlang-jose
# Builds a release with `mix release`, which copies the runtime and every application into it.
set -eu
cd /tmp
mix new shop
cd shop
sed -i 's/\[:logger\]/[:logger, :jose]/' mix.exs
MIX_ENV=prod mix release --path /out/app
cat /usr/lib/erlang/releases/*/OTP_VERSION > /out/otp-version
mkdir -p /out/usr/local/lib
cp -r /usr/lib/erlang /out/usr/local/lib
