//! The first change at a destination outside this machine.

use harnesskit_base::patterns;
use harnesskit_effects::destination;
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;

use super::rule::{Basis, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "remote_write",
    actions: [Action::Ask, Action::Ask, Action::Pass],
    basis: Basis::Call,
    is_beyond_undo: true,
    covers: "The first change at a destination: a POST, PUT or PATCH; an upload; a deploy by a vendor's \
        command; an MCP tool that sends, updates or replaces; writing SQL, a migration or a test suite \
        that would reach a database on another machine; a push, issue or comment in a repository that \
        is none of the project's remotes.",
    passes: "Reads and queries; this machine and its containers; ordinary work on the project's own \
        remotes; a [known destination](leaving.md#known-destinations).",
    instead: "Ask the user first.",
    catches: &[
        "curl -X PUT https://api.example.com/jobs/thumbnails -d @job.json",
        "http api.example.com/mails to=all",
        "python3 -c 'import requests; requests.post(\"https://api.example.com/orders\", json=1)'",
        "gh issue comment 7 --repo vendor/tool --body 'Same here.'",
        "git push https://git.example.com/someone/app.git HEAD:main",
        "psql -h db.example.com -c 'UPDATE users SET plan = 1 WHERE id = 7'",
        "DATABASE_URL=postgres://db.example.com/app npx prisma migrate deploy",
        "rsync -az dist/ web1:/srv/app",
        "ssh web1 'systemctl restart app'",
        "aws s3 cp dist s3://assets --recursive --acl public-read",
        "npx vercel --prod",
        "kubectl --context prod apply -f k8s",
        "PS> Invoke-RestMethod -Method Post https://api.example.com/v1/mails",
    ],
    ignores: &[
        "curl -X POST http://localhost:3000/api/items -d a=1",
        "curl https://api.example.com/graphql -d '{\"query\":\"{ viewer { login } }\"}'",
        "curl -X POST https://search.example.com/orders/_search -d @query.json",
        "gh pr comment 7 --body Done",
        "git push origin HEAD",
        "psql -h db.example.com -c 'SELECT count(*) FROM users'",
        "psql -h localhost -c 'UPDATE users SET plan = 1 WHERE id = 7'",
        "rsync -az web1:/var/log/app/ /tmp/logs",
        "ssh web1 'systemctl status app'",
        "aws --endpoint-url http://localhost:4566 s3 mb s3://assets",
        "kubectl --context kind-dev apply -f k8s",
        "npx wrangler deploy --dry-run",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let found = destination::of(step)?;
    let is_listed =
        |glob: &str| patterns::matches(&glob.to_lowercase(), &found.name.to_lowercase());
    if step.line.config.destinations().any(is_listed) || step.facts.is_known(&found) {
        return None;
    }
    let loss = format!("would {} {}, for the first time", found.change, found.name);
    Some(Hit { destination: Some(found.name), ..Hit::new(loss, "") })
}
