//! However the sandbox ends, it leaves no process and no file behind.

use std::{env, fs, path::Path};

use sandbox::{
    process::{self, Process, Signal},
    wait,
};

/// The name and `/proc` folder of each child of a process.
fn children(parent: u32) -> Vec<(String, std::path::PathBuf)> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let named = processes.filter_map(|folder| {
        let is_child = field(&folder, "PPid")? == parent.to_string();
        is_child.then_some((field(&folder, "Name")?, folder))
    });
    named.collect()
}

fn field(process: &Path, name: &str) -> Option<String> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

fn assert_cleans_up_after(signal: Signal) {
    let temporary = process::scratch("tmp");
    let program = env!("CARGO_BIN_EXE_sandbox");
    let mut command = process::command(program);
    let tools = ["HOME", "XDG_CACHE_HOME", "CAPA_TEARDOWN_TOOLS", "KUBEBUILDER_ASSETS"];
    command.envs(tools.into_iter().filter_map(|key| Some((key, env::var_os(key)?)))).env("TMPDIR", &temporary);
    // It is stopped long before it needs an operator.
    let sandbox = Process::spawn(command.args(["up", "--operator", program])).unwrap();
    let started = wait::find("the API server has been started", || {
        assert!(sandbox.exit().is_none(), "{}", sandbox.stderr());
        Some(children(sandbox.pid())).filter(|children| children.iter().any(|(name, _)| name == "kube-apiserver"))
    });
    assert_ne!(fs::read_dir(&temporary).unwrap().count(), 0);

    sandbox.signal(signal);
    for (name, process) in started {
        wait::until(&format!("{name} is dead"), || field(&process, "State").is_none_or(|state| state.starts_with('Z')));
    }
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}

#[test]
fn sigterm_leaves_nothing_behind() {
    assert_cleans_up_after(Signal::TERM);
}

#[test]
fn sigkill_leaves_nothing_behind() {
    assert_cleans_up_after(Signal::KILL);
}
