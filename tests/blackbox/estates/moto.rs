//! The main job against moto, an emulator that others wrote, as a check on our simulator's wire format.
//!
//! moto refuses few deletes, so the test plays CAPI and CAPA itself and looks at what is left.

use aws_sdk_ec2::{
    Client,
    config::{BehaviorVersion, Credentials, Region},
    types::{Filter, InstanceType, Tag, VpcEndpointType},
};
use sandbox::{
    aws::REGION,
    process::{self, Process},
};
use tokio::runtime::Runtime;

use super::*;

struct Moto {
    url: String,
    ec2: Client,
    runtime: Runtime,
    _server: Process,
}

/// Sends a request that the SDK's builder has been given.
macro_rules! send {
    ($moto:ident . $($call:tt)+) => { $moto.runtime.block_on($moto.ec2.$($call)+.send()).unwrap() };
}

impl Moto {
    fn start() -> Self {
        let mut command = process::command(process::tool("moto_server").unwrap());
        command.args(["--host", "127.0.0.1", "--port", "0"]).env("HOME", process::scratch("home"));
        let server = Process::spawn(command.env("AWS_EC2_METADATA_DISABLED", "true")).unwrap();
        let url = wait::find("moto listens", || {
            let log = server.stderr();
            let port = log.split_once("Running on http://127.0.0.1:")?.1.split_once('\n')?.0;
            Some(format!("http://127.0.0.1:{port}"))
        });
        let config = aws_sdk_ec2::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .endpoint_url(&url)
            .region(Region::new(REGION))
            .credentials_provider(Credentials::new("testing", "testing", None, None, "test"));
        Self { url, ec2: Client::from_conf(config.build()), runtime: Runtime::new().unwrap(), _server: server }
    }

    fn tag(&self, id: &str, key: String) {
        send!(self.create_tags().resources(id).tags(Tag::builder().key(key).value("owned").build()));
    }

    /// A VPC and its subnet, with an attachment, an endpoint, an interface and their security group.
    fn network(&self, cidr: &str) -> (String, String) {
        let vpc = send!(self.create_vpc().cidr_block(cidr)).vpc.unwrap().vpc_id.unwrap();
        let subnet = send!(self.create_subnet().vpc_id(&vpc).cidr_block(cidr)).subnet.unwrap().subnet_id.unwrap();
        let group = send!(self.create_security_group().vpc_id(&vpc).group_name("pods").description("pods"));
        let gateway = send!(self.create_transit_gateway()).transit_gateway.unwrap().transit_gateway_id.unwrap();
        send!(
            self.create_transit_gateway_vpc_attachment().transit_gateway_id(gateway).vpc_id(&vpc).subnet_ids(&subnet)
        );
        send!(self.create_network_interface().subnet_id(&subnet).groups(group.group_id.unwrap()));
        send!(
            self.create_vpc_endpoint()
                .vpc_id(&vpc)
                .vpc_endpoint_type(VpcEndpointType::Interface)
                .service_name(format!("com.amazonaws.{REGION}.sts"))
                .subnet_ids(&subnet)
        );
        (vpc, subnet)
    }

    /// How many attachments, endpoints, interfaces and security groups a VPC has.
    fn census(&self, vpc: &str) -> [usize; 4] {
        let filter = || Filter::builder().name("vpc-id").values(vpc).build();
        let endpoints = send!(self.describe_vpc_endpoints().filters(filter())).vpc_endpoints.unwrap();
        [
            send!(self.describe_transit_gateway_vpc_attachments().filters(filter()))
                .transit_gateway_vpc_attachments()
                .len(),
            endpoints.iter().filter(|endpoint| endpoint.state().unwrap().as_str() != "deleted").count(),
            send!(self.describe_network_interfaces().filters(filter())).network_interfaces().len(),
            send!(self.describe_security_groups().filters(filter())).security_groups().len(),
        ]
    }

    /// moto leaves a terminated instance's interface attached, where EC2 deletes it.
    fn terminate(&self, instance: &str) {
        let filter = Filter::builder().name("attachment.instance-id").values(instance).build();
        let interface = send!(self.describe_network_interfaces().filters(filter)).network_interfaces.unwrap().remove(0);
        send!(self.terminate_instances().instance_ids(instance));
        send!(self.delete_network_interface().set_network_interface_id(interface.network_interface_id));
    }
}

/// A Cluster and its AWSCluster that the stand-ins for CAPI and CAPA do not know.
fn register(world: &World, vpc: &str) -> [Object; 2] {
    let metadata = |kind: Kind| json!({"name": "a", "namespace": world.namespace, "finalizers": [kind.finalizer()]});
    let spec = json!({"infrastructureRef": {"apiGroup": Kind::AWSCluster.group(), "kind": "AWSCluster", "name": "a"}});
    let cluster = world.kube.create(Kind::Cluster, json!({"metadata": metadata(Kind::Cluster), "spec": spec}));
    let spec = json!({"region": REGION, "network": {"vpc": {"id": vpc}}});
    let mut owner = json!({"metadata": metadata(Kind::AWSCluster), "spec": spec});
    owner["metadata"]["ownerReferences"] =
        json!([{"apiVersion": cluster["apiVersion"], "kind": "Cluster", "name": "a", "uid": cluster.uid()}]);
    [cluster, world.kube.create(Kind::AWSCluster, owner)]
}

#[test]
fn the_main_job_works_against_moto() {
    let moto = Moto::start();
    let ((vpc, subnet), (bystander, _)) = (moto.network("10.0.0.0/24"), moto.network("10.1.0.0/24"));
    moto.tag(&vpc, names::capa_tag("a"));
    let launched = send!(
        moto.run_instances()
            .image_id("ami-12c6146b")
            .instance_type(InstanceType::T3Micro)
            .subnet_id(subnet)
            .min_count(1)
            .max_count(1)
    );
    let instance = launched.instances()[0].instance_id().unwrap();
    moto.tag(instance, names::kubernetes_tag("a"));
    let before = [&vpc, &bystander].map(|vpc| moto.census(vpc));

    let world = World::new();
    let [cluster, owner] = register(&world, &vpc);
    let operator = world.start(world.launcher().env("AWS_ENDPOINT_URL", &moto.url), &["--call-timeout", "60s"]);
    let get = |kind| world.kube.get(kind, &world.namespace, "a");
    wait::until("the cluster is held", || [cluster.kind, owner.kind].map(get).iter().flatten().all(Object::is_held));
    world.kube.delete(&cluster);
    world.kube.delete(&owner);
    reach_network_stage(&world, &owner);
    wait::until("the instance is named", || {
        get(Kind::ClusterTeardown).is_some_and(|it| it.verdict(instance) == "Blocking")
    });
    assert_eq!(moto.census(&vpc), before[0]);

    moto.terminate(instance);
    wait::until("only the default group is left", || moto.census(&vpc) == [0, 0, 0, 1]);
    for object in [&owner, &cluster] {
        world.kube.strip(object, |finalizer| finalizer != names::HOLD);
        wait::until("the hold is released", || get(object.kind).is_none());
    }
    assert_eq!(moto.census(&bystander), before[1]);
    wait::until("the teardown completes", || {
        operator.audit("receipt").iter().any(|line| line["outcome"] == "completed")
    });
}
