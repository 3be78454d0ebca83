//! The Maven group of an archive that carries no POM.
//!
//! A name only suggests a group, since other projects call their plugins `kafka-...` or
//! `spring-...` too. The archive's classes must bear it out.

use super::classes::Digest;

/// Much-used libraries that are built without Maven: their artifacts' names, their group, and the
/// folders of their classes where those are not the group's. A `*` stands for nothing, or for `-`
/// or `_` and anything. The first match counts. Where OSV's Maven archive has advisories on such a
/// name under several groups, the folders tell them apart.
const GROUPS: &[(&str, &str, &str)] = &[
    (SPRING_FRAMEWORK, "org.springframework", ""),
    ("spring-amqp* spring-rabbit*", "org.springframework.amqp", ""),
    ("spring-batch*", "org.springframework.batch", ""),
    ("spring-boot*", "org.springframework.boot", ""),
    ("spring-cloud*", "org.springframework.cloud", ""),
    ("spring-credhub*", "org.springframework.credhub", ""),
    ("spring-data*", "org.springframework.data", ""),
    ("spring-graphql*", "org.springframework.graphql", ""),
    ("spring-hateoas", "org.springframework.hateoas", ""),
    ("spring-integration*", "org.springframework.integration", ""),
    ("spring-kafka*", "org.springframework.kafka", ""),
    ("spring-ldap*", "org.springframework.ldap", ""),
    (
        "spring-security-oauth spring-security-oauth2",
        "org.springframework.security.oauth",
        "org/springframework/security",
    ),
    (SPRING_SECURITY, "org.springframework.security", ""),
    ("spring-session*", "org.springframework.session", ""),
    ("spring-vault*", "org.springframework.vault", ""),
    ("spring-webflow", "org.springframework.webflow", ""),
    (
        "spring-ws* spring-xml",
        "org.springframework.ws",
        "org/springframework/ws org/springframework/xml",
    ),
    ("tomcat-embed*", "org.apache.tomcat.embed", TOMCAT_FOLDERS),
    ("tomcat*", "org.apache.tomcat", TOMCAT_FOLDERS),
    ("kafka-clients kafka*", "org.apache.kafka", "org/apache/kafka kafka"),
    ("lucene*", "org.apache.lucene", ""),
    ("solr*", "org.apache.solr", ""),
    ("ant*", "org.apache.ant", "org/apache/tools"),
    ("kotlin*", "org.jetbrains.kotlin", "kotlin org/jetbrains/kotlin"),
    ("kotlinx*", "org.jetbrains.kotlinx", "kotlinx"),
    ("scala-library scala-reflect", "org.scala-lang", "scala"),
    ("micrometer*", "io.micrometer", ""),
    ("reactor-netty*", "io.projectreactor.netty", "reactor/netty"),
    ("reactor-core*", "io.projectreactor", "reactor"),
    ("grpc*", "io.grpc", ""),
    ("opentelemetry-api* opentelemetry-sdk*", "io.opentelemetry", ""),
    ("protobuf-java*", "com.google.protobuf", ""),
    ("okio*", "com.squareup.okio", "okio"),
    ("bcprov* bcpkix* bcutil*", "org.bouncycastle", ""),
    ("asm*", "org.ow2.asm", "org/objectweb/asm"),
    ("postgresql", "org.postgresql", ""),
    ("mysql-connector-j", "com.mysql", ""),
    ("h2*", "com.h2database", "org/h2"),
    ("derby*", "org.apache.derby", ""),
    ("gson", "com.google.code.gson", "com/google/gson"),
    ("ivy", "org.apache.ivy", ""),
    ("tink*", "com.google.crypto.tink", ""),
    ("rocksdbjni", "org.rocksdb", ""),
    ("libthrift", "org.apache.thrift", ""),
    ("lz4-java", "org.lz4", "net/jpountz"),
    ("jackson-core-asl jackson-mapper-asl", "org.codehaus.jackson", ""),
];
const SPRING_FRAMEWORK: &str = "spring spring-aop spring-aspects spring-beans spring-context \
    spring-context-indexer spring-context-support spring-core spring-expression spring-instrument \
    spring-jcl spring-jdbc spring-jms spring-messaging spring-orm spring-oxm spring-r2dbc \
    spring-test spring-tx spring-web spring-webflux spring-webmvc spring-websocket";
/// Its extensions have the same folders under other groups, so they are left out.
const SPRING_SECURITY: &str = "spring-security-acl spring-security-aspects spring-security-cas \
    spring-security-config spring-security-core spring-security-crypto spring-security-data \
    spring-security-ldap spring-security-messaging spring-security-oauth2-authorization-server \
    spring-security-oauth2-client spring-security-oauth2-core spring-security-oauth2-jose \
    spring-security-oauth2-resource-server spring-security-openid spring-security-rsocket \
    spring-security-saml2-service-provider spring-security-taglibs spring-security-test \
    spring-security-web";
const TOMCAT_FOLDERS: &str = "org/apache/catalina org/apache/coyote org/apache/el \
    org/apache/jasper org/apache/juli org/apache/naming org/apache/tomcat";
/// These families publish jars without classes, which only bring in others.
const EMPTY_JARS: &str = "spring-boot-starter* kotlin-stdlib*";

/// The group that the name suggests, whatever is in the archive.
pub fn suggested_group(name: &str) -> Option<&'static str> {
    row(name).map(|&(_, group, _)| group)
}

/// The suggested group, if most of the classes are in its folders. Without classes, it takes a
/// name that is known in full.
pub fn known_group(name: &str, classes: &Digest) -> Option<&'static str> {
    let &(names, group, homes) = row(name)?;
    if classes.is_empty() {
        let is_listed = names.split(' ').any(|it| it.trim_end_matches('*') == name);
        return (is_listed || is_among(EMPTY_JARS, name)).then_some(group);
    }
    let homes = if homes.is_empty() { &group.replace('.', "/") } else { homes };
    let is_home = |path: &str| homes.split(' ').any(|home| starts_with_part(path, home, &['/']));
    let (mut inside, mut outside) = (0, 0);
    for folder in &classes.folders {
        *(if is_home(&folder.path) { &mut inside } else { &mut outside }) +=
            u64::from(folder.count);
    }
    (inside >= outside).then_some(group)
}

fn row(name: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    GROUPS.iter().find(|(names, ..)| is_among(names, name))
}

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => starts_with_part(name, start, &['-', '_']),
        None => pattern == name,
    })
}

fn starts_with_part(text: &str, start: &str, separators: &[char]) -> bool {
    text.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(separators))
}
