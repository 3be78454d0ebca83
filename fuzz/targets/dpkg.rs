#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    layerprint_fuzz::parse_as(
        &[
            "var/lib/dpkg/status",
            "var/lib/dpkg/info/a.list",
            "var/lib/dpkg/info/a.md5sums",
            "usr/share/doc/a/copyright",
        ],
        data,
    );
});
