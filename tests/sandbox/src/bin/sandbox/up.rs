//! A sandbox to explore by hand.

use std::{env, fmt::Write, fs, path::Path, thread, time::Duration};

use anyhow::{Context, Result};
use sandbox::{Blueprint, aws::Delays, names, process};

use crate::{cluster_with_endpoints, start};

pub fn run(program: &Path) -> Result<()> {
    let kubectl = process::tool("kubectl")?;
    let sandbox = start(program)?;
    let private = sandbox.cluster(Blueprint::new("private").private());
    let stuck = cluster_with_endpoints(&sandbox, Blueprint::new("stuck").annotate(names::ORDER, "strict"));
    sandbox.aws.configure(|settings| settings.delays = Delays::uniform(Duration::from_secs(2)));
    let operator = sandbox.operator(&["--settle", "2s", "--max-poll", "2s"]);
    private.wait_held();
    stuck.wait_held();
    stuck.delete();
    stuck.wait_phase("NeedsAttention");

    let kubeconfig = sandbox.kubeconfig();
    let folders = [program.parent(), kubectl.parent()].into_iter().flatten();
    let mut script = format!("export PATH={}:\"$PATH\"\n", quote(&env::join_paths(folders)?.to_string_lossy()));
    writeln!(script, "export KUBECONFIG={}", quote(&kubeconfig.to_string_lossy()))?;
    // Nothing of the user's own AWS set-up may apply in that shell.
    script += "unset $(env | sed -n 's/^\\(AWS_[A-Z0-9_]*\\)=.*/\\1/p') AWS_PROFILE\n";
    script += "export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null\n";
    for (key, value) in sandbox.aws.env() {
        writeln!(script, "export {key}={}", quote(&value))?;
    }
    let file = process::scratch("shell").join("env");
    fs::write(&file, script)?;

    println!(
        "
Kubeconfig    {kubeconfig}
AWS endpoint  {endpoint}
Metrics       http://{address}/metrics
Operator log  {log}

The cluster `private` is alive. `stuck` is deleting, and waits because of `order: strict`.
In another terminal, load the kubeconfig and dummy AWS keys, then look around:

  . {file}
  kubectl get clusters,clusterteardowns
  capa-teardown plan stuck
  kubectl annotate cluster stuck {order}-
  kubectl delete cluster private --wait=false
  capa-teardown status private --watch

Ctrl-C stops everything and removes its files.",
        kubeconfig = kubeconfig.display(),
        endpoint = sandbox.aws.endpoint(),
        address = operator.address().context("the operator has no address")?,
        log = operator.stderr_path().display(),
        file = file.display(),
        order = names::ORDER,
    );
    loop {
        thread::park();
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
