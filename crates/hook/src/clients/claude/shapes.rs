//! The shape that Claude Code 2.1.358 wants for each setting that it is strict about.
//!
//! A value of another shape makes it drop the whole file. `tests/e2e/set_up.rs` compares this table
//! with what the real client says.

use serde_json::Value;

/// What a setting's value has to be.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A string.
    Text,
    /// `true` or `false`.
    Bool,
    /// The same, or `null`.
    BoolOrNull,
    /// Any number.
    Number,
    /// A whole number above 0.
    Count,
    /// Any object.
    Object,
    /// That, or `true` or `false`.
    BoolOrObject,
    /// An object that names a command.
    Command,
    /// An object with a switch for each plugin.
    Plugins,
    /// Any list.
    List,
    /// A list of strings.
    Texts,
    /// One of these words. Some of these settings also take `null`.
    OneOf(&'static [&'static str]),
}

impl Shape {
    /// Whether the client accepts the value.
    pub fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Bool => value.is_boolean(),
            Self::BoolOrNull => value.is_boolean() || value.is_null(),
            Self::Number => value.is_number(),
            Self::Count => {
                value.as_f64().is_some_and(|number| number >= 1.0 && number.fract() == 0.0)
            }
            Self::Object => value.is_object(),
            Self::BoolOrObject => value.is_boolean() || value.is_object(),
            Self::Command => value["type"] == "command" && value["command"].is_string(),
            Self::Plugins => value.as_object().is_some_and(|plugins| {
                plugins.values().all(|switch| !switch.is_string() && !switch.is_number())
            }),
            Self::List => value.is_array(),
            Self::Texts => value.as_array().is_some_and(|list| list.iter().all(Value::is_string)),
            Self::OneOf(words) => value.is_null() || words.iter().any(|word| value == word),
        }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Text => "a string",
            Self::Bool | Self::BoolOrNull => "true or false",
            Self::Number => "a number",
            Self::Count => "a whole number above 0",
            Self::Object => "an object",
            Self::BoolOrObject => "true, false or an object",
            Self::Command => r#"like {"type": "command", "command": "…"}"#,
            Self::Plugins => "an object with true or false for each plugin",
            Self::List => "a list",
            Self::Texts => "a list of strings",
            Self::OneOf(words) => return write!(f, "one of {}", words.join(", ")),
        })
    }
}

/// Each shape with its settings. A dot leads into an object.
pub static SHAPES: &[(Shape, &[&str])] = &[
    (
        Shape::Text,
        &[
            "$schema",
            "advisorModel",
            "agent",
            "apiKeyHelper",
            "attribution.commit",
            "attribution.pr",
            "attributionProject",
            "autoMemoryDirectory",
            "awsAuthRefresh",
            "awsCredentialExport",
            "claudeMd",
            "customHeadersHelper",
            "downloadsMirrorUrl",
            "gcpAuthRefresh",
            "language",
            "minimumVersion",
            "model",
            "otelHeadersHelper",
            "outputStyle",
            "plansDirectory",
            "pluginTrustMessage",
            "prUrlTemplate",
            "processWrapper",
            "proxyAuthHelper",
            "requiredMaximumVersion",
            "requiredMinimumVersion",
            "timeFormat",
            "timeZone",
        ],
    ),
    (
        Shape::Bool,
        &[
            "agentPushNotifEnabled",
            "allowAllClaudeAiMcps",
            "allowClaudeInChromeWithManagedMcp",
            "allowNestedModelAccessUnderForceLogin",
            "alwaysThinkingEnabled",
            "autoCompactEnabled",
            "autoDreamEnabled",
            "autoMemoryEnabled",
            "autoScrollEnabled",
            "awaySummaryEnabled",
            "axScreenReader",
            "bashEditDiffEnabled",
            "disableAllHooks",
            "disableReplyCheck",
            "emojiCompletionEnabled",
            "fastMode",
            "forceRemoteSettingsRefresh",
            "idleCompaction",
            "includeCoAuthoredBy",
            "includeGitInstructions",
            "inputNeededNotifEnabled",
            "permissions.blockReadsOutsideWorkingDirectories",
            "permissions.blockWritesOutsideWorkingDirectories",
            "permissions.denyInsteadOfPrompting",
            "permissions.webFetchAllowRulesSkipAsk",
            "precomputeCompactionEnabled",
            "prefersReducedMotion",
            "promptSuggestionEnabled",
            "respectGitignore",
            "respondToBashCommands",
            "sandbox.allowUnsandboxedCommands",
            "sandbox.autoAllowBashIfSandboxed",
            "sandbox.enableWeakerNestedSandbox",
            "sandbox.enabled",
            "sandbox.failIfUnavailable",
            "showClearContextOnPlanAccept",
            "showMessageTimestamps",
            "showThinkingSummaries",
            "showTurnDuration",
            "spinnerTipsEnabled",
            "switchModelsOnFlag",
            "syntaxHighlightingDisabled",
            "terminalProgressBarEnabled",
            "terminalTitleFromRename",
            "todoFeatureEnabled",
            "verbose",
            "voiceEnabled",
            "wheelScrollAccelerationEnabled",
            "workflowKeywordTriggerEnabled",
            "wslInheritsWindowsSettings",
        ],
    ),
    (
        Shape::BoolOrNull,
        &[
            "allowManagedHooksOnly",
            "allowManagedMcpServersOnly",
            "allowManagedPermissionRulesOnly",
            "autoContinueAtUsageLimit",
            "autoUploadSessions",
            "channelsEnabled",
            "disableAgentView",
            "disableArtifact",
            "disableBundledSkills",
            "disableClaudeAiConnectors",
            "disableCommandPluginSources",
            "disableDirectMcpSkills",
            "disableMcpEvents",
            "disableRemoteControl",
            "disableSideloadFlags",
            "disableSkillShellExecution",
            "disableWindowsBashCommandSplit",
            "disableWorkflows",
            "enableAllProjectMcpServers",
            "enableArtifact",
            "enableWorkflows",
            "enforceAvailableModels",
            "fastModePerSessionOptIn",
            "fileCheckpointingEnabled",
            "isolatePeerMachines",
            "remoteControlAtStartup",
            "skipAutoPermissionPrompt",
            "skipDangerousModePermissionPrompt",
            "skipWebFetchPreflight",
            "syncClaudeAiPlugins",
            "syncClaudeAiSkills",
            "useAutoModeDuringPlan",
        ],
    ),
    (
        Shape::Number,
        &[
            "desktopSessionCleanupPeriodDays",
            "feedbackSurveyRate",
            "skillListingBudgetFraction",
            "statusLine.padding",
        ],
    ),
    (Shape::Count, &["cleanupPeriodDays", "skillListingMaxDescChars"]),
    (
        Shape::Object,
        &[
            "autoMode",
            "env",
            "hooks",
            "modelOverrides",
            "permissions",
            "pluginConfigs",
            "remote",
            "sandbox",
            "sandbox.filesystem",
            "sandbox.network",
            "skillOverrides",
            "spinnerVerbs",
            "voice",
            "worktree",
        ],
    ),
    (Shape::BoolOrObject, &["attribution"]),
    (Shape::Command, &["fileSuggestion", "statusLine"]),
    (Shape::Plugins, &["enabledPlugins"]),
    (
        Shape::List,
        &[
            "allowedChannelPlugins",
            "permissions.allow",
            "permissions.ask",
            "permissions.deny",
            "sshConfigs",
        ],
    ),
    (
        Shape::Texts,
        &[
            "allowedHttpHookUrls",
            "availableModels",
            "claudeMdExcludes",
            "companyAnnouncements",
            "fallbackModel",
            "httpHookAllowedEnvVars",
            "permissions.additionalDirectories",
            "pluginSuggestionMarketplaces",
            "sandbox.excludedCommands",
            "sandbox.filesystem.allowWrite",
            "sandbox.filesystem.denyRead",
            "sandbox.filesystem.denyWrite",
            "sandbox.network.allowedDomains",
        ],
    ),
    (
        Shape::OneOf(&[
            "acceptEdits",
            "auto",
            "bypassPermissions",
            "default",
            "dontAsk",
            "manual",
            "plan",
        ]),
        &["permissions.defaultMode"],
    ),
    (Shape::OneOf(&["bash", "powershell"]), &["defaultShell"]),
    (Shape::OneOf(&["chat", "transcript"]), &["defaultView"]),
    (Shape::OneOf(&["default", "fullscreen"]), &["tui"]),
    (
        Shape::OneOf(&["disable"]),
        &[
            "disableAutoMode",
            "permissions.disableAutoMode",
            "permissions.disableBypassPermissionsMode",
        ],
    ),
    (Shape::OneOf(&["first-wins", "merge"]), &["managedSourcesBehavior", "parentSettingsBehavior"]),
    (Shape::OneOf(&["latest", "rc", "stable"]), &["autoUpdatesChannel"]),
    (Shape::OneOf(&["ask", "transient"]), &["daemonColdStart"]),
    (Shape::OneOf(&["large", "medium", "small", "unrestricted"]), &["workflowSizeGuideline"]),
    (Shape::OneOf(&["notify", "off", "quiet"]), &["feedbackDrafts"]),
];
