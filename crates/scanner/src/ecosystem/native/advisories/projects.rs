//! The native projects, and what each is called where its advisories are.

/// Each field but the CPE is a list of words.
pub struct Project {
    /// Upstream's name, and then those that package managers use.
    names: &'static str,
    /// Its vendor and product.
    pub cpe: &'static str,
    /// Its name in Bitnami's dump, if that follows it.
    bitnami: &'static str,
    /// Without the scheme, and without the host if that is GitHub.
    repositories: &'static str,
    /// The forms of its tags in lower case, with `#` for the version.
    tags: &'static str,
}

const fn project(
    names: &'static str,
    cpe: &'static str,
    bitnami: &'static str,
    repositories: &'static str,
    tags: &'static str,
) -> Project {
    Project { names, cpe, bitnami, repositories, tags }
}

#[rustfmt::skip]
static PROJECTS: &[Project] = &[
    project("redis redis-server", "redis:redis", "redis", "redis/redis antirez/redis", "#"),
    project("valkey valkey-server", "lfprojects:valkey", "valkey", "valkey-io/valkey", "#"),
    project("memcached", "memcached:memcached", "memcached", "memcached/memcached", "#"),
    project("nginx", "f5:nginx", "nginx", "nginx/nginx", "release-#"),
    project("httpd apache-httpd", "apache:http_server", "apache", "apache/httpd", "#"),
    project("haproxy", "haproxy:haproxy", "haproxy", "haproxy/haproxy git.haproxy.org/git/haproxy", "v#"),
    project("lighttpd", "lighttpd:lighttpd", "", "lighttpd/lighttpd1.4", "lighttpd-#"),
    project("varnish", "varnish_cache_project:varnish_cache", "varnish", "varnishcache/varnish-cache", "varnish-#"),
    project("squid", "squid-cache:squid", "", "squid-cache/squid", "squid_#"),
    project("postgresql", "postgresql:postgresql", "postgresql", "postgres/postgres git.postgresql.org/git/postgresql", "rel_# rel#"),
    project("pgbouncer", "pgbouncer:pgbouncer", "pgbouncer", "pgbouncer/pgbouncer", "pgbouncer_#"),
    project("mariadb", "mariadb:mariadb", "mariadb", "mariadb/server", "mariadb-#"),
    project("mysql mysql-server", "oracle:mysql", "", "mysql/mysql-server", "mysql-#"),
    project("mosquitto", "eclipse:mosquitto", "", "eclipse/mosquitto eclipse-mosquitto/mosquitto", "v#"),
    project("unbound", "nlnetlabs:unbound", "", "nlnetlabs/unbound", "release-#"),
    project("bind", "isc:bind", "", "isc-projects/bind9 gitlab.isc.org/isc-projects/bind9", "v#"),
    project("openssh", "openbsd:openssh", "", "openssh/openssh-portable", "v_#"),
    project("python python3 cpython", "python:python", "python", "python/cpython", "v#"),
    project("node nodejs nodejs-slim", "nodejs:node.js", "node", "nodejs/node", "v#"),
    project("openjdk", "oracle:openjdk", "java", "", ""),
    project("dotnet dotnet-runtime", "microsoft:.net", "dotnet", "", ""),
    project("aspnet-core", "microsoft:asp.net_core", "aspnet-core", "", ""),
    project("ruby", "ruby-lang:ruby", "ruby", "ruby/ruby", "v#"),
    project("php", "php:php", "php", "php/php-src", "php-#"),
    project("perl", "perl:perl", "", "perl/perl5", "v# perl-#"),
    project("erlang", "erlang:erlang\\/otp", "", "erlang/otp", "otp-#"),
    project("lua", "lua:lua", "lua", "lua/lua", "v#"),
    project("busybox", "busybox:busybox", "", "mirror/busybox git.busybox.net/busybox", "#"),
    project("bash bash-interactive", "gnu:bash", "", "bminor/bash git.savannah.gnu.org/git/bash", "bash-#"),
    project("git", "git-scm:git", "git", "git/git git.kernel.org/pub/scm/git/git", "v#"),
    project("curl libcurl", "haxx:curl", "", "curl/curl", "curl-#"),
    project("rsync", "samba:rsync", "", "rsyncproject/rsync wayned/rsync", "v#"),
    project("jq", "jqlang:jq", "", "jqlang/jq stedolan/jq", "jq-#"),
    project("ffmpeg", "ffmpeg:ffmpeg", "", "ffmpeg/ffmpeg git.ffmpeg.org/ffmpeg", "n#"),
    project("imagemagick", "imagemagick:imagemagick", "", "imagemagick/imagemagick imagemagick/imagemagick6", "#"),
    project("glibc", "gnu:glibc", "", "bminor/glibc sourceware.org/git/glibc", "glibc-#"),
    project("musl", "musl-libc:musl", "", "git.musl-libc.org/git/musl git.musl-libc.org/musl", "v#"),
    project("openssl", "openssl:openssl", "", "openssl/openssl git.openssl.org/openssl", "openssl-# openssl_#"),
    project("boringssl", "google:boringssl", "", "google/boringssl boringssl.googlesource.com/boringssl", "#"),
    project("gnutls", "gnu:gnutls", "", "gnutls/gnutls gitlab.com/gnutls/gnutls", "# gnutls_#"),
    project("mbedtls", "arm:mbed_tls", "", "mbed-tls/mbedtls armmbed/mbedtls", "mbedtls-# v#"),
    project("wolfssl", "wolfssl:wolfssl", "", "wolfssl/wolfssl", "v#"),
    project("libsodium", "libsodium_project:libsodium", "", "jedisct1/libsodium", "#"),
    project("krb5 libkrb5", "mit:kerberos_5", "", "krb5/krb5", "krb5-#"),
    project("openldap", "openldap:openldap", "openldap", "openldap/openldap git.openldap.org/openldap/openldap", "openldap_rel_eng_#"),
    project("libssh2", "libssh2:libssh2", "", "libssh2/libssh2", "libssh2-#"),
    project("nghttp2 libnghttp2", "nghttp2:nghttp2", "", "nghttp2/nghttp2", "v#"),
    project("c-ares", "c-ares:c-ares", "", "c-ares/c-ares", "cares-# v#"),
    project("libuv", "libuv:libuv", "", "libuv/libuv", "v#"),
    project("libevent", "libevent_project:libevent", "", "libevent/libevent", "release-#"),
    project("libgit2", "libgit2:libgit2", "", "libgit2/libgit2", "v#"),
    project("zlib libzlib", "zlib:zlib", "", "madler/zlib", "v#"),
    project("zlib-ng", "zlib-ng:zlib-ng", "", "zlib-ng/zlib-ng", "#"),
    project("bzip2", "bzip:bzip2", "", "sourceware.org/git/bzip2 gitlab.com/bzip2/bzip2", "bzip2-#"),
    project("xz liblzma", "tukaani:xz", "", "tukaani-project/xz", "v#"),
    project("zstd", "facebook:zstandard", "", "facebook/zstd", "v#"),
    project("lz4 lz4-c", "lz4_project:lz4", "", "lz4/lz4", "v#"),
    project("brotli libbrotlidec", "google:brotli", "", "google/brotli", "v#"),
    project("libarchive", "libarchive:libarchive", "", "libarchive/libarchive", "v#"),
    project("expat libexpat", "libexpat_project:libexpat", "", "libexpat/libexpat", "r_#"),
    project("libxml2", "xmlsoft:libxml2", "", "gnome/libxml2 gitlab.gnome.org/gnome/libxml2", "v#"),
    project("libxslt", "xmlsoft:libxslt", "", "gnome/libxslt gitlab.gnome.org/gnome/libxslt", "v#"),
    project("libyaml", "pyyaml:libyaml", "", "yaml/libyaml", "#"),
    project("pcre2", "pcre:pcre2", "", "pcre2project/pcre2 philiphazel/pcre2", "pcre2-#"),
    project("sqlite libsqlite", "sqlite:sqlite", "sqlite", "sqlite/sqlite", "version-#"),
    project("protobuf", "google:protobuf", "", "protocolbuffers/protobuf google/protobuf", "v#"),
    project("hdf5", "hdfgroup:hdf5", "", "hdfgroup/hdf5", "hdf5-# hdf5_#"),
    project("icu icu4c", "unicode:international_components_for_unicode", "", "unicode-org/icu", "release-#"),
    project("ncurses", "gnu:ncurses", "", "mirror/ncurses thomasdickey/ncurses-snapshots", "v#"),
    project("libpng", "libpng:libpng", "", "pnggroup/libpng glennrp/libpng", "v#"),
    project("libjpeg-turbo", "libjpeg-turbo:libjpeg-turbo", "", "libjpeg-turbo/libjpeg-turbo", "#"),
    project("libtiff", "libtiff:libtiff", "", "gitlab.com/libtiff/libtiff vadz/libtiff", "v# release-v#"),
    project("libwebp libwebp-base", "webmproject:libwebp", "", "webmproject/libwebp chromium.googlesource.com/webm/libwebp", "v#"),
    project("openjpeg", "uclouvain:openjpeg", "", "uclouvain/openjpeg", "v# version.#"),
    project("lcms2", "littlecms:little_cms", "", "mm2/little-cms", "lcms2-# lcms#"),
    project("freetype", "freetype:freetype", "", "freetype/freetype gitlab.freedesktop.org/freetype/freetype", "ver-#"),
    project("harfbuzz", "harfbuzz_project:harfbuzz", "", "harfbuzz/harfbuzz behdad/harfbuzz", "#"),
];

impl Project {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROJECTS.iter().find(|project| has_word(project.names, name))
    }

    /// The project whose repository is at `url`.
    pub fn at(url: &str) -> Option<&'static Self> {
        let address = url.split_once("://").map_or(url, |(_, rest)| rest);
        let address = address.trim_end_matches('/').trim_end_matches(".git");
        let address = address.strip_prefix("github.com/").unwrap_or(address);
        PROJECTS.iter().find(|project| has_word(project.repositories, address))
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    pub fn bitnami(&self) -> Option<&'static str> {
        Some(self.bitnami).filter(|name| !name.is_empty())
    }

    pub fn has_repository(&self) -> bool {
        !self.repositories.is_empty()
    }

    /// Unless `is_strict`, a plain version passes for a tag too.
    pub fn version_of_tag<'a>(&self, tag: &'a str, is_strict: bool) -> Option<&'a str> {
        let plain = ["v#", "#"].into_iter().filter(|_| !is_strict);
        self.tags.split_whitespace().chain(plain).find_map(|form| {
            let (prefix, version) = tag.split_at_checked(form.len() - 1)?;
            let fits = prefix.eq_ignore_ascii_case(form.trim_end_matches('#'));
            (fits && version.starts_with(|c: char| c.is_ascii_digit())).then_some(version)
        })
    }
}

fn has_word(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word.eq_ignore_ascii_case(wanted))
}
