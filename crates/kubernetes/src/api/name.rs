//! The names that Kubernetes gives its objects.

/// Returns whether `name` is a valid object name. Only those are safe in a request's path.
pub fn is_object_name(name: &str) -> bool {
    name.len() <= 253
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
}

#[cfg(test)]
mod tests {
    use super::is_object_name;

    #[test]
    fn a_name_cannot_leave_its_namespace() {
        assert!(is_object_name("registry.example-login"));
        for name in ["", "..", "../../other/secrets/login", "a/b", "a?watch=1"] {
            assert!(!is_object_name(name), "{name}");
        }
    }
}
