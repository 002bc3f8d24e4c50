//! The plain way: a worker for each cluster removes its resources one after another and polls every 5 s.

use std::{
    fmt,
    time::{Duration, Instant},
};

use aws_sdk_ec2::{
    Client,
    config::{BehaviorVersion, Credentials, Region, retry::RetryConfig},
    types::Filter,
};
use sandbox::aws::{Aws, Delays, REGION, new};
use tokio::{task::JoinSet, time::sleep};

use crate::{
    estate::Estate,
    floor::{SETTLE, throttled_share},
};

const POLL: Duration = Duration::from_secs(5);

pub struct Baseline {
    /// Multiplied back to unscaled time.
    pub seconds: f64,
    calls: usize,
    throttled: f64,
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} s, {} calls, {:.0}% throttled", self.seconds, self.calls, 100.0 * self.throttled)
    }
}

/// Runs with delays, buckets, polls and retry backoff all `speedup` times faster.
pub fn run(clusters: usize, speedup: u32) -> anyhow::Result<Baseline> {
    let aws = Aws::start()?;
    aws.configure(|settings| {
        let real = Delays::realistic();
        settings.delays = Delays { attachment: real.attachment / speedup, endpoint: real.endpoint / speedup, ..real };
        settings.rate_factor = Some(speedup.into());
    });
    let gateway = aws.add(new::transit_gateway());
    let estates = Vec::from_iter((0..clusters).map(|_| {
        let vpc = aws.add(new::vpc());
        Estate::add(&aws, &vpc, &aws.add(new::subnet(&vpc)), &gateway)
    }));

    let runtime = tokio::runtime::Runtime::new()?;
    let worker = runtime.block_on(async { Worker::new(&aws, speedup) });
    let start = Instant::now();
    runtime.block_on(async {
        sleep(SETTLE / speedup).await;
        JoinSet::from_iter(estates.iter().map(|estate| worker.clone().clear(estate.clone()))).join_all().await
    });

    let end = estates.iter().map(|estate| estate.cleared_at(&aws).expect("the baseline left something")).max();
    let calls = aws.calls();
    let seconds = ((end.unwrap_or(start) - start) * speedup).as_secs_f64();
    Ok(Baseline { seconds, calls: calls.len(), throttled: throttled_share(&calls) })
}

#[derive(Clone)]
struct Worker {
    ec2: Client,
    poll: Duration,
}

impl Worker {
    fn new(aws: &Aws, speedup: u32) -> Self {
        let standard = RetryConfig::standard();
        let (initial, longest) = (standard.initial_backoff() / speedup, standard.max_backoff() / speedup);
        let keys = aws.keys();
        let config = aws_sdk_ec2::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .endpoint_url(aws.endpoint())
            .region(Region::new(REGION))
            .credentials_provider(Credentials::new(&keys.access_key_id, &keys.secret_access_key, None, None, "sandbox"))
            .retry_config(standard.with_initial_backoff(initial).with_max_backoff(longest));
        Self { ec2: Client::from_conf(config.build()), poll: POLL / speedup }
    }

    async fn clear(self, estate: Estate) {
        let ec2 = &self.ec2;
        let in_vpc = Filter::builder().name("vpc-id").values(&estate.vpc).build();

        let delete = ec2.delete_transit_gateway_vpc_attachment().transit_gateway_attachment_id(&estate.attachment);
        self.until(|| delete.clone().send(), |_| true).await;
        let look = ec2.describe_transit_gateway_vpc_attachments().filters(in_vpc.clone());
        self.until(
            || look.clone().send(),
            |seen| seen.transit_gateway_vpc_attachments().iter().all(|it| it.state() == Some(&"deleted".into())),
        )
        .await;

        let look = ec2.describe_vpc_endpoints().filters(in_vpc);
        for id in &estate.endpoints {
            let delete = ec2.delete_vpc_endpoints().vpc_endpoint_ids(id);
            self.until(|| delete.clone().send(), |reply| reply.unsuccessful().is_empty()).await;
            self.until(
                || look.clone().send(),
                |seen| seen.vpc_endpoints().iter().all(|it| it.vpc_endpoint_id() != Some(id)),
            )
            .await;
        }
        for id in &estate.interfaces {
            self.until(|| ec2.delete_network_interface().network_interface_id(id).send(), |_| true).await;
        }
        for id in &estate.groups {
            self.until(|| ec2.delete_security_group().group_id(id).send(), |_| true).await;
        }
    }

    /// Repeats a call until it succeeds with a reply that is `done`.
    async fn until<T, E, F>(&self, call: impl Fn() -> F, done: impl Fn(&T) -> bool)
    where
        F: Future<Output = Result<T, E>>,
    {
        while !call().await.is_ok_and(|reply| done(&reply)) {
            sleep(self.poll).await;
        }
    }
}
