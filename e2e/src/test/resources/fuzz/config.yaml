server: {port: 8800, auth: true, url: "https://sortie.example.org", max_upload: 1GB, retention: {runs: 30d}}
store: {database: "postgresql://sortie@db.example.org:5432/sortie?sslmode=require", password: word, url: "s3://bucket/store", limit: 5GB}
teams:
  vision: {weight: 3, quota: {gpus: 16, pools: {lab: {gpus: 4, memory: 256GB}}}, allow: [/data, "https://example.org/a"]}
fair_share: {half_life: 24h}
registries: {ours: {host: "registry.example.org:5000", user: ada, password: word, namespaces: [vision]}}
storages: {lake: {url: "s3://lab/shared", region: eu-west-1}, box: {url: "ssh://archive/~/results", user: ada}}
model_indexes: ["https://example.org/index.json"]
pools:
  local: {type: local, cpus: 8, memory: 32GB, gpus: [0, 1], work_dir: /scratch, grace: 10s}
  lab: {type: ssh, hosts: [gpu1, {host: gpu2, port: 22, teams: [vision]}], containers: {runtime: docker, mounts: ["/a:/a:ro"]}}
  cluster: {type: slurm, host: login, partition: gpu, max_jobs: 10, directives: [--time=10:30]}
  burst: {type: ec2, region: eu-west-1, launch_template: gpu, max_nodes: 4, price: 0.53, budget: 200}
  ovh:
    type: openstack
    auth: {url: "https://auth.example.org/v3", username: ada, password: word, project_name: lab}
    image: Debian
    templates: [{flavor: t1-45, max_nodes: 2, gpus: 1}]
  k8s: {type: kubernetes, namespace: ml, image: "python:3.12", volumes: [{host_path: /data}]}
  far: {type: ecs, region: eu-west-1, cluster: lab, launch_type: fargate, subnets: [subnet-1], image: python, files: "s3://a/b", task_role: role}
