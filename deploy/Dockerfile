FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends maven openjdk-17-jdk-headless
COPY . /opt/sortie
RUN /opt/sortie/sortie --version

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openjdk-17-jre-headless openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --home-dir /var/lib/sortie sortie \
    && ln -s /opt/sortie/sortie /usr/local/bin/sortie
COPY --from=build /opt/sortie/sortie /opt/sortie/
COPY --from=build /opt/sortie/cli/compiler-directives.json /opt/sortie/cli/
COPY --from=build /opt/sortie/cli/target/sortie.jar /opt/sortie/cli/target/
COPY --from=build /opt/sortie/cli/target/lib /opt/sortie/cli/target/lib
USER sortie
ENV SORTIE_HOME=/var/lib/sortie
CMD ["sortie", "server"]
