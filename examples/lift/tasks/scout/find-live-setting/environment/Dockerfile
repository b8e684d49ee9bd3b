FROM debian:bookworm-slim
WORKDIR /app
COPY conf conf
