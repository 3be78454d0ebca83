#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| layerprint_fuzz::scan_described_image(data));
