#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    layerprint_fuzz::parse_as(
        &[
            "node_modules/a/package.json",
            "conda-meta/a-1-0.json",
            "composer/installed.json",
            "a.deps.json",
        ],
        data,
    );
});
