//! Requests by `curl` and its kin.

use harnesskit_base::host;
use harnesskit_shell::{Args, Word, listed};

use super::name::Destination;
use super::{repository, ssh, variables};
use crate::line::Step;
use crate::resources;

const METHOD: &str = "-X --request --method";
const BODY: &str = "-d --data --data-raw --data-binary --data-urlencode --json --post-data --post-file \
    --body-data --body-file -F --form --field --raw-field -T --upload-file --input --body";
const OTHER_VALUED: &str = "-H --header -u --user -o --output -w --write-out -A -b -c -m --max-time \
    --connect-timeout --retry --cacert --cert --key -x --proxy --url -a --auth --jq -e -D --resolve";
/// A POST to a path that ends in one of these only asks.
const QUESTIONS: &str = "search msearch query queries count find lookup list get describe validate \
    verify check preview explain render markdown introspect token login signin embeddings";

/// One HTTP request.
pub struct Request {
    /// In upper case. Where none is given, it is what the client would choose.
    pub method: String,
    /// For `gh api` it is only a path.
    pub url: Word,
    /// The words that may hold what it sends.
    pub bodies: Vec<Word>,
}

impl Request {
    /// `None` if the step is no such client.
    pub fn of(step: Step) -> Option<Self> {
        if !step.is("curl wget http https xh xhs curlie gh glab az") {
            return None;
        }
        // For curl, `-f` and `-q` are flags.
        let (body, query) =
            if step.is("gh glab") { (format!("{BODY} -f"), "-q") } else { (BODY.into(), "") };
        let args = step.command.options(&format!("{METHOD} {body} {OTHER_VALUED} {query}"));
        let (method, url) = method_and_url(step, &args)?;
        let has_items =
            step.is("http https xh xhs") && args.operands.iter().any(|word| is_item(word, url));
        let sends = (args.has(&body) || has_items) && !args.has("-G --get");
        let usual = if sends { "POST" } else { "GET" };
        let bodies =
            args.values(&body).chain(args.operands.iter().copied()).chain(&step.command.stdin);
        Some(Self {
            method: method.map_or(usual.into(), |method| method.as_str().to_uppercase()),
            url: url.clone(),
            bodies: bodies.cloned().collect(),
        })
    }

    /// Whether it changes anything, as far as its method, path and body show.
    pub(super) fn writes(&self, path: &str) -> bool {
        let last_segment = path.rsplit('/').find(|segment| !segment.is_empty());
        let words = resources::words(last_segment.unwrap_or(""));
        let says = |text: &str| self.bodies.iter().any(|body| body.as_str().contains(text));
        match self.method.as_str() {
            "POST" if path.contains("graphql") || says("\"query\"") => says("mutation"),
            "POST" if says("jsonrpc") => says("send") || says("tools/call"),
            "POST" => !words.iter().any(|word| listed(QUESTIONS, word)),
            method => listed("PUT PATCH DELETE", method),
        }
    }
}

/// HTTPie sends `name=value`, and puts `name==value` into the query.
fn is_item(word: &Word, url: &Word) -> bool {
    word != url && word.as_str().contains('=') && !word.as_str().contains("==")
}

fn method_and_url<'w>(step: Step, args: &'w Args) -> Option<(Option<&'w Word>, &'w Word)> {
    let method = args.value(METHOD);
    match (step.command.program.as_str(), &args.operands[..]) {
        ("gh" | "glab", [api, url, ..]) if *api == "api" => Some((method, *url)),
        ("az", [rest, ..]) if *rest == "rest" => {
            Some((method.or(args.value("-m")), args.value("--url -u")?))
        }
        ("gh" | "glab" | "az", _) => None,
        (_, [first, url, ..])
            if listed("GET DELETE POST PUT PATCH", &first.as_str().to_uppercase()) =>
        {
            Some((Some(*first), *url))
        }
        (_, all) => {
            let spelt_out = all.iter().find(|word| word.as_str().contains("://")).or(all.first());
            Some((method, args.value("--url").or(spelt_out.copied())?))
        }
    }
}

pub(super) fn of(step: Step) -> Option<Destination> {
    let request = Request::of(step)?;
    if step.is("gh glab") && !request.url.as_str().contains("://") {
        let path = request.url.as_str().trim_start_matches('/');
        return if request.writes(path) { repository::of_api(step, path) } else { None };
    }
    if !request.writes(host::split(request.url.as_str()).1) {
        return None;
    }
    let address = variables::address(step, &request.url)?;
    match host::split(&address) {
        ("api.github.com" | "uploads.github.com", path) => repository::of_api(step, path),
        (name, _) if host::is_local_service(name) => {
            Some(Destination::new("change the server", ssh::server(step)?))
        }
        (name, _) => Some(Destination::new("send a change to", &name.to_lowercase())),
    }
}
