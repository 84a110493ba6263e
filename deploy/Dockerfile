FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends maven openjdk-17-jdk-headless
COPY . /source
RUN cd /source && mvn -B -q package -DskipTests && mkdir /opt/sortie \
    && tar -xf target/sortie-*.tar.gz --strip-components=1 -C /opt/sortie

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openjdk-17-jre-headless openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --home-dir /var/lib/sortie sortie \
    && ln -s /opt/sortie/sortie /usr/local/bin/sortie
COPY --from=build /opt/sortie /opt/sortie
USER sortie
ENV SORTIE_HOME=/var/lib/sortie
CMD ["sortie", "server"]
