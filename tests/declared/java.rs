//! Java archives.

use layerprint_scanner::declared::limits::MAX_ARCHIVE_DEPTH;

use crate::support::contents::{complete, jar, layer, parent, purls, releases, scan_layers, zip};
use crate::support::package;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

#[test]
fn nested_and_shaded_artifacts_name_the_archive_that_contains_them() {
    let war = jar(&["web"], &[("WEB-INF/lib/lib-1.0.jar", &jar(&["shaded", "lib"], &[]))]);
    let sbom = complete([layer().file("srv/app.ear", jar(&["suite"], &[("web.war", &war)]))]);
    let names = ["suite", "web", "lib", "shaded"].map(|id| format!("org.acme:{id}"));
    for pair in names.windows(2) {
        assert_eq!(parent(&sbom, package(&sbom, &pair[1])), Some(pair[0].as_str()));
    }
    let lib = package(&sbom, "org.acme:lib");
    assert_eq!(lib.purl, "pkg:maven/org.acme/lib@1.0");
    assert_eq!(lib.location.as_str(), "/srv/app.ear!/web.war!/WEB-INF/lib/lib-1.0.jar");
    assert_eq!(lib.licenses, ["Apache-2.0"]);
}

#[test]
fn a_pom_tells_where_a_name_with_a_number_ends() {
    let sbom = complete([layer().file("shims-0.23-1.0.jar", jar(&["shims-0.23"], &[]))]);
    assert_eq!(releases(&sbom), ["org.acme:shims-0.23 1.0"]);
}

#[test]
fn a_large_jar_behind_a_launch_script_is_read() {
    let mut noise = vec![0; 3 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let file =
        [b"#!/bin/sh\nexec java -jar $0\n".to_vec(), jar(&["app"], &[("noise", &noise)])].concat();
    assert_eq!(releases(&complete([layer().executable("app.jar", file)])), ["org.acme:app 1.0"]);
}

#[test]
fn a_jar_without_a_pom_gets_a_group_only_where_one_is_known() {
    let with_manifest = |text: &str| zip(&[(MANIFEST, text.as_bytes())]);
    let sbom = complete([layer()
        .file("lib/spring-core-6.1.2.jar", with_manifest(""))
        .file("lib/a-bundle.jar", with_manifest("Bundle-SymbolicName: org.ac\r\n me.a-bundle;singleton:=true\r\nBundle-Version: 2.0\r\n"))
        .file("lib/mystery-3.1.jar", with_manifest(""))]);
    let expected = [
        "pkg:generic/mystery@3.1?type=jar",
        "pkg:maven/org.acme/a-bundle@2.0",
        "pkg:maven/org.springframework/spring-core@6.1.2",
    ];
    assert_eq!(purls(&sbom), expected);
}

#[test]
fn a_damaged_inner_archive_is_named_and_loses_no_other() {
    let war = jar(&["web"], &[("lib/a.jar", b"not an archive"), ("lib/b.jar", &jar(&["b"], &[]))]);
    let sbom = scan_layers([layer().file("web.war", war)]);
    assert_eq!(releases(&sbom), ["org.acme:b 1.0", "org.acme:web 1.0"]);
    assert!(
        sbom.problems[0].cause.starts_with("in lib/a.jar: invalid archive"),
        "{:?}",
        sbom.problems
    );
}

#[test]
fn nesting_is_read_to_its_limit_and_reported_beyond() {
    let nested =
        |depth| (0..depth).fold(jar(&["core"], &[]), |inner, _| zip(&[("inner.jar", &inner)]));
    package(&complete([layer().file("a.jar", nested(MAX_ARCHIVE_DEPTH))]), "org.acme:core");
    let sbom = scan_layers([layer().file("a.jar", nested(MAX_ARCHIVE_DEPTH + 1))]);
    assert!(sbom.problems[0].cause.contains("limit of 5 nested archives"), "{:?}", sbom.problems);
}

#[test]
fn an_archive_that_is_a_compression_bomb_is_refused() {
    let sbom =
        scan_layers([layer().file("a.jar", jar(&["a"], &[("zeros.jar", &vec![0; 8 << 20])]))]);
    assert!(sbom.problems[0].cause.contains("compression bomb"), "{:?}", sbom.problems);
    assert_eq!(releases(&sbom), ["org.acme:a 1.0"]);
}

/// The purl of a jar without a POM, with `?` after a guess.
fn identity(file_name: &str, manifest: &str, class: &str) -> String {
    let jar = zip(&[(MANIFEST, manifest.replace("; ", "\n").as_bytes()), (class, b"")]);
    let sbom = complete([layer().file(file_name, jar)]);
    format!("{}{}", sbom.packages[0].purl, if sbom.packages[0].guessed { "?" } else { "" })
}

#[test]
fn what_a_jar_says_of_itself_comes_before_its_file_name() {
    let spring = "Implementation-Title: spring-core; Implementation-Version: 5.3.1";
    let tomcat = "Implementation-Title: Apache Tomcat; Implementation-Version: 9.0.1";
    let jasper = "Bundle-SymbolicName: org.apache.tomcat-jasper; Bundle-Version: 10.1.6";
    let gradle = "Implementation-Title: io.acme#acme-core;1.2; Implementation-Version: 1.2";
    let adapter = "Implementation-Title: com.acme.instrumentation.spring-webmvc-4.3.0; \
        Implementation-Version: 1.0; Implementation-Vendor-Id: com.acme.agent";
    for (file_name, manifest, expected) in [
        ("lib.jar", spring, "org.springframework/spring-core@5.3.1"),
        ("spring-core-6.9.9.jar", spring, "org.springframework/spring-core@5.3.1"),
        ("spring-core-5.3.1.RELEASE.jar", spring, "org.springframework/spring-core@5.3.1.RELEASE"),
        ("catalina.jar", tomcat, "org.apache.tomcat/tomcat-catalina@9.0.1"),
        ("tomcat9-coyote-9.0.1.jar", tomcat, "org.apache.tomcat/tomcat-coyote@9.0.1"),
        ("jsp.jar", jasper, "org.apache.tomcat/tomcat-jasper@10.1.6"),
        ("lib.jar", gradle, "io.acme/acme-core@1.2"),
        ("spring-webmvc-4.3.0-1.0.jar", adapter, "com.acme.agent/spring-webmvc-4.3.0@1.0"),
    ] {
        let class = "org/springframework/A.class";
        assert_eq!(identity(file_name, manifest, class), format!("pkg:maven/{expected}"));
    }
}

#[test]
fn a_file_name_is_a_guess_unless_the_classes_bear_it_out() {
    for (class, expected) in [
        ("org/apache/kafka/A.class", "pkg:maven/org.apache.kafka/kafka-clients@2.6.0"),
        ("notes.txt", "pkg:maven/org.apache.kafka/kafka-clients@2.6.0?"),
        ("com/acme/hooks/A.class", "pkg:generic/kafka-clients@2.6.0?type=jar?"),
    ] {
        assert_eq!(identity("kafka-clients-2.6.0.jar", "", class), expected);
    }
}

#[test]
fn a_jar_behind_any_script_is_read_under_any_name() {
    let app = jar(&["app"], &[("BOOT-INF/lib/lib-1.0.jar", &jar(&["lib"], &[]))]);
    let file = [b"#!/usr/bin/env bash\nexec java -jar $0\n".to_vec(), app].concat();
    for path in ["srv/app.war", "usr/bin/app"] {
        let sbom = complete([layer().executable(path, &file)]);
        assert_eq!(releases(&sbom), ["org.acme:app 1.0", "org.acme:lib 1.0"]);
    }
}

#[test]
fn sources_and_documents_are_no_packages_and_an_unpacked_jar_is_one() {
    let properties = "groupId=org.acme\nartifactId=app\nversion=1.0\n";
    let sbom = complete([layer()
        .file("lib/renamed.jar", jar(&["lib"], &[("org/acme/A.java", b"")]))
        .file("lib/lib-1.0-javadoc.jar", jar(&["lib"], &[("index.html", b"")]))
        .file("build/maven-archiver/pom.properties", properties.replace("app", "built"))
        .file("app/META-INF/maven/org.acme/app/pom.properties", properties)]);
    assert_eq!(releases(&sbom), ["org.acme:app 1.0"]);
}

#[test]
fn a_pom_that_an_archive_has_twice_is_one_package() {
    let copy = "WEB-INF/classes/META-INF/maven/org.acme/web/pom.properties";
    let war = jar(&["web"], &[(copy, b"groupId=org.acme\nartifactId=web\nversion=1.0")]);
    assert_eq!(releases(&complete([layer().file("ROOT.war", war)])), ["org.acme:web 1.0"]);
}

#[test]
fn a_group_needs_classes_in_its_own_folders() {
    for (name, folder, expected) in [
        ("spring-data-jpa", "org/springframework/data", "maven/org.springframework.data/{}"),
        ("spring-webflow", "org/springframework/webflow", "maven/org.springframework.webflow/{}"),
        ("spring-flex", "org/springframework/flex", "generic/{}?type=jar?"),
        ("spring-boot-admin", "de/codecentric/boot", "generic/{}?type=jar?"),
        ("kafka-avro-serializer", "io/confluent/kafka", "generic/{}?type=jar?"),
    ] {
        let manifest = format!("Implementation-Title: {name}; Implementation-Version: 2.0");
        let expected = format!("pkg:{}", expected.replace("{}", &format!("{name}@2.0")));
        assert_eq!(identity("lib.jar", &manifest, &format!("{folder}/A.class")), expected);
    }
}

/// The release of a jar of `org.acme:lib` with these files in its POM's folder.
fn release(file_name: &str, manifest: &str, poms: &[(&str, &str)]) -> String {
    let paths: Vec<_> =
        poms.iter().map(|it| format!("META-INF/maven/org.acme/lib/{}", it.0)).collect();
    let entries = paths.iter().zip(poms).map(|(path, pom)| (path.as_str(), pom.1.as_bytes()));
    let jar = zip(&entries.chain([(MANIFEST, manifest.as_bytes())]).collect::<Vec<_>>());
    let sbom = complete([layer().file(file_name, jar)]);
    assert_eq!(sbom.packages.len(), 1);
    sbom.packages[0].purl.replace("pkg:maven/org.acme/", "")
}

#[test]
fn a_pom_xml_names_its_jar_with_what_it_inherits() {
    let parent = "<parent><groupId>org.acme</groupId><artifactId>top</artifactId><version>2</version></parent>";
    let other = "<dependencies><dependency><groupId>x</groupId><version>9</version></dependency></dependencies>";
    for (own, expected) in [
        ("<!-- <version>8</version> -->", "lib@2"),
        (
            "<version>${a}.1</version><properties><a>${project.parent.version}</a></properties>",
            "lib@2.1",
        ),
        ("<version>${a}</version><properties><a>${a}</a></properties>", "lib"),
    ] {
        let xml = format!("<project>{parent}{other}<artifactId>lib</artifactId>{own}</project>");
        assert_eq!(release("app.jar", "", &[("pom.xml", &xml)]), expected);
        let unpacked = layer().file("app/META-INF/maven/org.acme/lib/pom.xml", xml);
        assert_eq!(purls(&complete([unpacked])), [format!("pkg:maven/org.acme/{expected}")]);
    }
}

#[test]
fn a_version_is_taken_from_wherever_the_jar_states_it_in_full() {
    for (version, file_name, manifest, expected) in [
        ("${revision}", "lib-1.2.jar", "", "lib@1.2"),
        ("@project.version@", "app.jar", "Implementation-Version: 1.3", "lib@1.3"),
        ("unknown", "lib-1.4-all.jar", "", "lib@1.4"),
        ("null", "lib.jar", "", "lib"),
        ("1.2", "lib-1.2.jre8.jar", "", "lib@1.2.jre8"),
        ("1.2", "lib-1.2-RC1-shaded.jar", "", "lib@1.2-RC1"),
        ("1.2", "lib-1.2-linux-x86_64.jar", "", "lib@1.2"),
        ("1.2", "lib-1.2.old.jar", "", "lib@1.2"),
        ("1.2", "lib-1.2.9.jar", "", "lib@1.2"),
    ] {
        let properties = format!("groupId=org.acme\nartifactId=lib\nversion={version}");
        assert_eq!(release(file_name, manifest, &[("pom.properties", &properties)]), expected);
    }
}
