server:
  host: 0.0.0.0
  port: 8800
  auth: true
  tls: {certificate_file: /etc/sortie/cert.pem, key_file: /etc/sortie/key.pem}
store:
  database: postgresql://sortie@database/sortie
  password: {env: SORTIE_DATABASE_PASSWORD}
teams:
  vision: {weight: 3}
  speech: {weight: 1}
pools:
  lab:
    type: ssh
    hosts: [gpu1, gpu2]
    ssh_config: /etc/sortie/ssh_config
    containers: {runtime: docker, required: true}
