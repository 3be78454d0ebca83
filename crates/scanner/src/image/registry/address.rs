//! The addresses that a tenant's registry must not steer a pull to.
//!
//! Private ranges are allowed, because that is where a cluster's own registries live.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// These metadata services of Alibaba Cloud, Azure and Oracle are not link-local.
const METADATA_V4: [[u8; 4]; 3] = [[100, 100, 100, 200], [168, 63, 129, 16], [192, 0, 0, 192]];

pub(super) fn is_reserved(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_reserved_v4(address),
        IpAddr::V6(address) => is_reserved_v6(address),
    }
}

fn is_reserved_v4(address: Ipv4Addr) -> bool {
    address.is_loopback()
        || address.is_link_local()
        || address.is_multicast()
        || address.is_broadcast()
        // Linux takes 0.0.0.0 to mean this host.
        || address.octets()[0] == 0
        || METADATA_V4.contains(&address.octets())
}

fn is_reserved_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // These forms embed an IPv4 address: compatible (which covers `::` and `::1`), mapped,
        // NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0x64, 0xff9b, .., high, low]
        | [0x2002, high, low, ..] => is_reserved_v4(embedded(high, low)),
        // These are the metadata services of AWS and Google Cloud.
        [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..] => true,
        _ => address.is_unicast_link_local() || address.is_multicast(),
    }
}

/// Returns whether `listed`, a host with or without a port, covers `host` and `port`.
pub(super) fn is_listed(listed: &str, host: &str, port: u16) -> bool {
    listed.eq_ignore_ascii_case(&format!("{host}:{port}"))
        || (listed.eq_ignore_ascii_case(host) && matches!(port, 80 | 443))
}

#[cfg(test)]
mod tests {
    use super::{is_listed, is_reserved};

    #[test]
    fn loopback_link_local_and_metadata_addresses_are_reserved_in_every_spelling() {
        let reserved = "127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 169.254.169.254 169.254.0.1 \
            224.0.0.1 255.255.255.255 100.100.100.200 168.63.129.16 :: ::1 fe80::1 febf::1 ff02::1 \
            ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::127.0.0.1 64:ff9b::a9fe:a9fe \
            2002:7f00:1:: fd00:ec2::254 fd20:ce::254";
        for address in reserved.split_whitespace() {
            assert!(is_reserved(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn private_and_public_addresses_are_allowed() {
        let allowed = "10.96.0.10 172.16.3.4 192.168.1.1 100.64.0.1 203.0.113.7 169.253.0.1 \
            fd12::1 2001:db8::1 ::ffff:10.0.0.1 64:ff9b::cb00:7107";
        for address in allowed.split_whitespace() {
            assert!(!is_reserved(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_listed_host_opens_none_of_its_other_ports() {
        assert!(is_listed("localhost:5000", "localhost", 5000));
        assert!(!is_listed("localhost:5000", "localhost", 5001));
        assert!(is_listed("Mirror.example", "mirror.example", 443));
        assert!(!is_listed("mirror.example", "mirror.example", 10250));
        assert!(!is_listed("mirror.example", "mirror.example.test", 443));
    }
}
