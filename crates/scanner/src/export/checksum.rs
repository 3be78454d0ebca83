//! A checksum, split into the algorithm and the digits as CycloneDX and SPDX want it.

pub struct Checksum<'a> {
    /// The name is spelt as in CycloneDX. SPDX leaves out the hyphen.
    pub algorithm: &'static str,
    pub digits: &'a str,
}

impl<'a> Checksum<'a> {
    /// Parses `ALGORITHM:HEX` strictly, because one malformed checksum makes readers refuse the
    /// whole document.
    pub fn parse(text: Option<&'a str>) -> Option<Self> {
        let (name, digits) = text?.split_once(':')?;
        let algorithm = match (name, digits.len()) {
            ("md5", 32) => "MD5",
            ("sha1", 40) => "SHA-1",
            ("sha256", 64) => "SHA-256",
            ("sha384", 96) => "SHA-384",
            ("sha512", 128) => "SHA-512",
            _ => return None,
        };
        digits.bytes().all(|it| it.is_ascii_hexdigit()).then_some(Self { algorithm, digits })
    }
}
