#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    layerprint_fuzz::parse_as(
        &[
            "a.dist-info/METADATA",
            "a.dist-info/RECORD",
            "a.dist-info/top_level.txt",
            "_vendor/vendor.txt",
            "site-packages/a-1.egg",
        ],
        data,
    );
});
