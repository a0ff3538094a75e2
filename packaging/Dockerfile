# UNTESTED: no container engine has run this file.
# From the top of the checkout:  docker build -f packaging/Dockerfile -t hearsay .
FROM debian:12 AS build
COPY . /src
RUN /src/run package

FROM debian:12-slim
COPY --from=build /src/build/hearsay_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates /tmp/hearsay_*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o 7450 -g 7450 -m 700 /var/lib/hearsay
USER 7450:7450
VOLUME /var/lib/hearsay
EXPOSE 7450/udp 7451/tcp 8125/udp
ENTRYPOINT ["hearsay"]
CMD ["agent", "--state-dir", "/var/lib/hearsay"]
