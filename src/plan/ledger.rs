//! The list of resources in the record: what was found, what has been read back as gone, and what fits.

use super::{Entry, Pass, Sight};
use crate::model::status::{Kind, Resource, Verdict};
use std::collections::{BTreeMap, BTreeSet};

const MAX_LISTED: usize = 100;
/// Places kept for removed resources, however many others there are.
const REMOVED_LISTED: usize = 25;

pub struct Ledger {
    pub listed: Vec<Resource>,
    pub omitted: u32,
    pub removed: BTreeMap<String, Kind>,
}

impl Pass<'_> {
    /// Whether this pass would have found a resource of `kind`, had it been there.
    fn saw_all(&self, kind: Kind) -> bool {
        match self.sight {
            Sight::Nothing => false,
            Sight::Instances => kind == Kind::Instances,
            Sight::Everything => kind != Kind::Routes || !self.facts.answers.routes_failed(),
        }
    }

    pub(super) fn ledger(&self, entries: &[Entry]) -> Ledger {
        let previous = &self.facts.previous;
        let present: BTreeSet<&str> = entries.iter().map(|entry| &*entry.resource.id).collect();
        let absent = || previous.resources.iter().filter(|old| !present.contains(&*old.id));

        let accepted = self.facts.history.attempts.iter().filter(|(_, attempt)| attempt.failure.is_none());
        let mut removed: BTreeMap<String, Kind> = accepted
            .map(|((id, _), attempt)| (id, attempt.kind))
            .chain(absent().filter(|old| old.verdict == Verdict::Removing).map(|old| (&old.id, old.kind)))
            .filter(|(id, kind)| !present.contains(id.as_str()) && self.saw_all(*kind))
            .map(|(id, kind)| (id.clone(), kind))
            .collect();
        let mut gone: Vec<Resource> = absent().filter(|old| old.verdict == Verdict::Removed).cloned().collect();
        removed.retain(|id, _| gone.iter().all(|old| old.id != *id));
        gone.extend(removed.iter().take(MAX_LISTED).map(|(id, kind)| {
            let old = previous.resources.iter().find(|old| old.id == *id);
            let evidence = old.map_or("read back as gone", |old| &old.evidence).to_owned();
            let likely_owner = old.and_then(|old| old.likely_owner.clone());
            Resource {
                id: id.clone(),
                kind: *kind,
                verdict: Verdict::Removed,
                evidence,
                likely_owner,
                clears_by_itself: None,
                next_step: None,
            }
        }));

        // A gateway's static routes can be found only while the attachment exists.
        let searched = self.facts.answers.gateway_routes.as_ref().is_some_and(|routes| !routes.tables.is_empty());
        let out_of_sight = |old: &&Resource| match old.verdict {
            Verdict::Removed => false,
            Verdict::Leave if old.kind == Kind::Routes && self.sight == Sight::Everything => {
                old.id.starts_with("tgw-") && !searched
            }
            _ => !self.saw_all(old.kind),
        };
        let mut open: Vec<&Resource> =
            entries.iter().map(|entry| &entry.resource).chain(absent().filter(out_of_sight)).collect();
        open.sort_by_key(|resource| (resource.verdict, resource.kind, &resource.id));

        let shown = open.len().min(MAX_LISTED - gone.len().min(REMOVED_LISTED));
        let unlisted = if self.sight == Sight::Everything { 0 } else { previous.resources_omitted };
        let omitted = u32::try_from(open.len() - shown).unwrap_or(u32::MAX).max(unlisted);
        let listed = open.into_iter().take(shown).cloned().chain(gone).take(MAX_LISTED).collect();
        Ledger { listed, omitted, removed }
    }
}
