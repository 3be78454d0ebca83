#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    layerprint_fuzz::parse_as(&["var/lib/rpm/Packages.db"], data);
});
