//! `layerprint.yaml`.

use super::merge_request::{Repository, python};
use crate::support::{TestImage, layerprint, run};

#[test]
fn settings_apply_unless_a_flag_overrides_them_and_scan_reads_them_only_when_told() {
    let (repository, image) = (Repository::new(), TestImage::new([python(&["new 1 MIT"])]));
    repository.0.write("layerprint.yaml", "\u{feff}# gate\r\nfail-on: [critical]\r\nfixable: true\r\n\r\nadvisories-max-age: 3\r\noutput: json\r\n");
    let passed = repository.check(&image, &[]);
    assert_eq!(passed.stderr, "Using the settings in layerprint.yaml\n");
    assert!(passed.success().starts_with('{'));
    assert_eq!(repository.check(&image, &["--fail-on=high"]).code, Some(3));

    let scan = |flags: &[&str]| {
        let mut command = layerprint();
        run(command.current_dir(repository.0.path()).args(["scan", &image.reference()]).args(flags))
            .success()
    };
    assert!(scan(&[]).contains("not checked; for those, run `layerprint check`"));
    assert!(scan(&["--config=layerprint.yaml", "--advisories=."]).starts_with('{'));

    repository.0.write("layerprint.yaml", "# nothing yet\n");
    assert_eq!(repository.check(&image, &[]).code, Some(3));
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    let (repository, image) = (Repository::new(), TestImage::new([python(&["calm 1 MIT"])]));
    for (text, cause) in [
        ("fail_on: high", r#""fail_on" is no setting"#),
        ("config: other.yaml", r#""config" is no setting"#),
        ("kubeconfig: mine", "only as a flag"),
        ("fixable: 1", "fixable must be true or false"),
        ("fail-on: {a: b}", "fail-on must be a text"),
        ("fail-on: [hihg]", "invalid value 'hihg'"),
        ("fail-on: high\nfail-on: low", "duplicate"),
        ("fail-on: license", "needs --deny-license"),
        ("- high", "could not use layerprint.yaml"),
    ] {
        repository.0.write("layerprint.yaml", text);
        let result = repository.check(&image, &[]);
        assert!(result.code == Some(2) && result.stderr.contains(cause), "{text}: {result:?}");
    }
}
