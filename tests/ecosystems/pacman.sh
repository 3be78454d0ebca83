#!/bin/sh
# Debian packages: pacman-package-manager
# Installs two packages with pacman, one of which it then upgrades.
set -eu
mkdir -p /out/var/lib/pacman /out/etc
echo 'ID=arch' > /out/etc/os-release
printf '[options]\nSigLevel = Never\n' > /tmp/pacman.conf
install() {
  mkdir -p "/tmp/$1-$2/usr/share/$1"
  cd "/tmp/$1-$2"
  echo "$2" > "usr/share/$1/data"
  printf 'pkgname = %s\npkgver = %s\npkgbase = till\narch = any\nlicense = MIT\n%s\n' "$@" > .PKGINFO
  tar -czf ../package.tar.gz .PKGINFO usr
  pacman --config /tmp/pacman.conf --root /out --noconfirm --upgrade ../package.tar.gz
}
install libtill 1.0-1 ''
install libtill 1:1.1-2 ''
install tillbook 2.0-1 'depend = libtill>=1'
