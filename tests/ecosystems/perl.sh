#!/bin/sh
# Debian packages: cpanminus make libperl5.36
# Installs one distribution with cpanm from a mirror in a folder, and one with `make install`.
set -eu
distribution() {
  mkdir -p "/tmp/$1-$3/lib/Till"
  cd "/tmp/$1-$3"
  printf '%s\n' "package Till::$2;" "our \$VERSION = '$3';" '1;' > "lib/Till/$2.pm"
  echo "use ExtUtils::MakeMaker; WriteMakefile(NAME => 'Till::$2', DISTNAME => '$1',
    VERSION_FROM => 'lib/Till/$2.pm', LICENSE => 'mit');" > Makefile.PL
}
distribution libtill-perl Client 6.72
mkdir -p /tmp/mirror/authors/id/E/EX/EXAMPLE
tar -C /tmp -czf /tmp/mirror/authors/id/E/EX/EXAMPLE/libtill-perl-6.72.tar.gz libtill-perl-6.72
cpanm --notest --local-lib /out/app/local --mirror file:///tmp/mirror EXAMPLE/libtill-perl-6.72.tar.gz
for version in 1.9 1.10; do
  distribution Till-Book Book "$version"
  perl Makefile.PL INSTALL_BASE=/out/opt/perl
  make install
done
