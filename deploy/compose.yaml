# A team server on PostgreSQL. Put cert.pem, key.pem and the hosts' ssh_config and key in ./private, readable by
# user 1000, edit config.yaml, and set SORTIE_DATABASE_PASSWORD. See docs/teams.md.
services:
  sortie:
    build: {context: .., dockerfile: deploy/Dockerfile}
    # A home belongs to one host name.
    hostname: sortie
    init: true
    restart: unless-stopped
    ports: ["8800:8800"]
    environment:
      SORTIE_DATABASE_PASSWORD: ${SORTIE_DATABASE_PASSWORD:?}
    volumes:
      - home:/var/lib/sortie
      - ./config.yaml:/var/lib/sortie/config.yaml:ro
      - ./private:/etc/sortie:ro
    depends_on: [database]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sortie
      POSTGRES_PASSWORD: ${SORTIE_DATABASE_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
volumes:
  home:
  database:
