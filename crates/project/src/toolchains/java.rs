//! Java and Kotlin, and the tests of other languages on the JVM.

use super::tool::Sign::{File, Name, Subpath};
use super::tool::tool;
use super::toolchain::Marker::Anywhere;
use super::toolchain::{Advice, Manifest, Reader, SkipMarkers, TestCommand, Toolchain};

pub(super) static TOOLCHAIN: Toolchain = Toolchain {
    language: "java",
    extensions: &["java", "kt"],
    manifests: &[
        Manifest { name: "pom.xml", reader: Reader::JvmBuild },
        Manifest { name: "build.gradle", reader: Reader::JvmBuild },
        Manifest { name: "build.gradle.kts", reader: Reader::JvmBuild },
        Manifest { name: "settings.gradle", reader: Reader::JvmBuild },
        Manifest { name: "settings.gradle.kts", reader: Reader::JvmBuild },
    ],
    workspace_signs: &[File("settings.gradle*"), Name("modules")],
    dialects: &[tool(
        "kotlin",
        &[
            Name("org.jetbrains.kotlin.*"),
            Name("kotlin-gradle-plugin"),
            Name("kotlin-maven-plugin"),
            Name("kotlin-android"),
            Name("kotlin("),
            Name("libs.plugins.kotlin*"),
            Subpath("src/main/kotlin"),
        ],
        "",
    )],
    managers: &[
        tool("gradle", &[File("build.gradle*"), File("settings.gradle*")], "gradle "),
        tool("maven", &[File("pom.xml")], "mvn "),
    ],
    frameworks: &[
        tool(
            "spring-boot",
            &[
                Name("org.springframework.boot*"),
                Name("spring-boot-starter*"),
                Name("libs.plugins.spring*boot*"),
            ],
            "{run}{bootRun|spring-boot:run}",
        ),
        tool("quarkus", &[Name("io.quarkus*")], "{run}{quarkusDev|quarkus:dev}"),
        tool("micronaut", &[Name("io.micronaut*")], "{run}{run|mn:run}"),
        tool("ktor", &[Name("io.ktor.plugin"), Name("ktor-server*")], "{run}{run|exec:java}"),
        tool("android", &[Name("com.android.*"), Name("libs.plugins.android*")], ""),
    ],
    testers: &[
        tool("kotest", &[Name("io.kotest*")], "{run}test"),
        tool("testng", &[Name("*testng*")], "{run}test"),
        tool("spock", &[Name("org.spockframework*")], "{run}test"),
        tool("junit", &[Name("*junit*"), Name("spring-boot-starter-test")], "{run}test"),
        tool("kotlin-test", &[Name("kotlin-test*"), Name("kotlin(test")], "{run}test"),
    ],
    linters: &[
        tool("detekt", &[Name("*detekt*")], "{run}{detekt|detekt:check}"),
        tool("ktlint", &[Name("*ktlint*")], "{run}{ktlintCheck|ktlint:check}"),
        tool("checkstyle", &[Name("*checkstyle*")], "{run}{checkstyleMain|checkstyle:check}"),
        tool("pmd", &[Name("pmd"), Name("maven-pmd-plugin")], "{run}{pmdMain|pmd:check}"),
    ],
    formatters: &[
        tool("spotless", &[Name("*spotless*")], "{run}{spotlessApply|spotless:apply}"),
        tool("ktlint", &[Name("*ktlint*")], "{run}{ktlintFormat|ktlint:format}"),
    ],
    test_commands: &[
        TestCommand {
            programs: &["gradle", "gradlew"],
            patterns: &[".. test|*:test|*Test|check|build !-x"],
        },
        TestCommand {
            programs: &["mvn", "mvnw"],
            patterns: &[".. test|verify|package|install !-DskipTests"],
        },
    ],
    generated_folders: &[".gradle"],
    build_folders: &["target"],
    skip_markers: Some(SkipMarkers {
        extensions: &["java", "kt", "kts", "scala", "groovy"],
        comment: "//",
        tests: &["@Test", "@ParameterizedTest"],
        markers: &[
            Anywhere("@Disabled"),
            Anywhere("@Ignore"),
            Anywhere("@org.junit.Ignore"),
            Anywhere("assumeTrue(false"),
            Anywhere("Test(enabled"),
        ],
    }),
    plugins: &[
        Advice { used_with: &["java"], lines: &["jdtls-lsp"] },
        Advice { used_with: &["kotlin"], lines: &["kotlin-lsp"] },
    ],
    ignore_lines: &[Advice { used_with: &["java", "kotlin"], lines: &[".gradle/", "*.class"] }],
    instructions: &[Advice {
        used_with: &["spring-boot"],
        lines: &[
            "Spring Boot: inject through constructors, and prefer a slice test to `@SpringBootTest`.",
        ],
    }],
    instructions_rank: 4,
    ..Toolchain::EMPTY
};
