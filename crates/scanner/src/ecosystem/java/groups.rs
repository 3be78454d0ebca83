//! The Maven group of an archive that carries no POM.

/// The groups of much-used libraries that are built without Maven and so carry no POM, by how
/// their artifacts' names start. The first match counts.
const GROUPS: &[(&str, &str)] = &[
    ("spring-boot", "org.springframework.boot"),
    ("spring-security", "org.springframework.security"),
    ("spring-kafka", "org.springframework.kafka"),
    ("spring-integration", "org.springframework.integration"),
    ("spring-session", "org.springframework.session"),
    ("spring-graphql", "org.springframework.graphql"),
    ("spring-ldap", "org.springframework.ldap"),
    ("spring-amqp", "org.springframework.amqp"),
    ("spring-rabbit", "org.springframework.amqp"),
    ("spring", "org.springframework"),
    ("tomcat-embed", "org.apache.tomcat.embed"),
    ("tomcat", "org.apache.tomcat"),
    ("kafka", "org.apache.kafka"),
    ("lucene", "org.apache.lucene"),
    ("solr", "org.apache.solr"),
    ("ant", "org.apache.ant"),
    ("kotlin", "org.jetbrains.kotlin"),
    ("kotlinx", "org.jetbrains.kotlinx"),
    ("scala-library", "org.scala-lang"),
    ("scala-reflect", "org.scala-lang"),
    ("micrometer", "io.micrometer"),
    ("reactor-netty", "io.projectreactor.netty"),
    ("reactor-core", "io.projectreactor"),
    ("grpc", "io.grpc"),
    ("opentelemetry-api", "io.opentelemetry"),
    ("opentelemetry-sdk", "io.opentelemetry"),
    ("protobuf-java", "com.google.protobuf"),
    ("okio", "com.squareup.okio"),
    ("bcprov", "org.bouncycastle"),
    ("bcpkix", "org.bouncycastle"),
    ("bcutil", "org.bouncycastle"),
    ("asm", "org.ow2.asm"),
    ("postgresql", "org.postgresql"),
    ("mysql-connector-j", "com.mysql"),
    ("h2", "com.h2database"),
    ("derby", "org.apache.derby"),
    ("gson", "com.google.code.gson"),
    ("ivy", "org.apache.ivy"),
    ("tink", "com.google.crypto.tink"),
    ("rocksdbjni", "org.rocksdb"),
    ("libthrift", "org.apache.thrift"),
    ("lz4-java", "org.lz4"),
    ("jackson-core-asl", "org.codehaus.jackson"),
    ("jackson-mapper-asl", "org.codehaus.jackson"),
];

pub fn known_group(name: &str) -> Option<&'static str> {
    let starts_name = |start: &str| {
        name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
    };
    GROUPS.iter().find(|(start, _)| starts_name(start)).map(|&(_, group)| group)
}
