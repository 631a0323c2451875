FROM node:26.15.1-slim AS base
WORKDIR /opt/billonce

FROM base AS build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

# Not Alpine: Temporal's worker needs glibc. It also reads the system's certificates, for TLS.
FROM base
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/billonce/node_modules node_modules
COPY --from=build /opt/billonce/dist dist
COPY package.json ./
COPY examples examples
RUN ln -s /opt/billonce/dist/scripts/billonce.js /usr/local/bin/billonce
ENV NODE_ENV=production USER=node
USER 1000:1000
ENTRYPOINT ["billonce"]
CMD ["--help"]
