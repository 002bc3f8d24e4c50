//! Waiting cheaply for AWS to finish what it has begun.

use super::{
    Session,
    kinds::{attachments, endpoints, instances},
};
use crate::model::{
    cloud::{Answer, Common, Glance},
    status::Kind,
};
use std::sync::Arc;
use tokio::time::{Instant, sleep};

impl Session {
    /// Returns once one of the awaited resources is not known to be as it was.
    pub async fn await_change(self: &Arc<Self>, vpc: &str, glance: &Glance) {
        let since = Instant::now();
        loop {
            sleep(glance.pause(since.elapsed())).await;
            let Ok(present) = self.look_up(vpc, glance).await else { return };
            let is_as_it_was = |(_, id, state): &(Kind, String, String)| {
                present.iter().any(|common| common.id == *id && common.state == *state)
            };
            if !glance.awaited.iter().all(is_as_it_was) {
                return;
            }
        }
    }

    /// One shared call for each kind that is awaited.
    async fn look_up(self: &Arc<Self>, vpc: &str, glance: &Glance) -> Answer<Vec<Common>> {
        let ids = |wanted: Kind| -> Vec<String> {
            glance.awaited.iter().filter(|(kind, ..)| *kind == wanted).map(|(_, id, _)| id.clone()).collect()
        };
        let mut present = Vec::new();
        if !ids(Kind::Attachments).is_empty() {
            present.extend(attachments::list(self, vpc).await?.into_iter().map(|found| found.common));
        }
        if !ids(Kind::Endpoints).is_empty() {
            present.extend(endpoints::list(self, vpc).await?.into_iter().map(|found| found.common));
        }
        present.extend(instances::by_id(self, &ids(Kind::Instances)).await?.into_iter().map(|found| found.common));
        Ok(present)
    }
}
