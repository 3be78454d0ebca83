//! Measures runs of bytes in code, sixteen at a time. They are too short for `memchr` to be faster.

use wide::u8x16;

/// Counts the bytes before the first of `ends`.
pub fn length_before<const N: usize>(ends: [u8; N], bytes: &[u8]) -> usize {
    run_length::<N, false>(ends, bytes)
}

/// Counts the leading spaces and tabs.
pub fn indentation(bytes: &[u8]) -> usize {
    run_length::<2, true>(*b" \t", bytes)
}

/// Counts the leading bytes that are in `set`, or else those that are not.
fn run_length<const N: usize, const IN_SET: bool>(set: [u8; N], bytes: &[u8]) -> usize {
    let (blocks, rest) = bytes.as_chunks::<16>();
    let in_blocks = blocks.iter().enumerate().find_map(|(number, &block)| {
        let found = set.map(|byte| u8x16::from_array(block).simd_eq(u8x16::splat(byte)));
        let found = found.into_iter().reduce(|a, b| a | b)?;
        let ends = if IN_SET { !found } else { found }.to_bitmask();
        (ends != 0).then(|| 16 * number + ends.trailing_zeros() as usize)
    });
    let in_rest = || rest.iter().take_while(|byte| set.contains(byte) == IN_SET).count();
    in_blocks.unwrap_or_else(|| 16 * blocks.len() + in_rest())
}
