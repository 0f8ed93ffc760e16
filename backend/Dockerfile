# From the repository's root: docker build --file backend/Dockerfile .
FROM python:3.11.15-slim-bookworm AS base
ENV PATH=/opt/cqaal/bin:$PATH PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

FROM base AS build
# A package index that has PyTorch's build for CPUs. The usual one brings several GB of CUDA.
ARG TORCH_INDEX
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /opt/cqaal \
    && if [ -n "$TORCH_INDEX" ]; then \
        pip install --no-deps --index-url "$TORCH_INDEX" --constraint constraints.txt torch; \
    else \
        echo "warning: without TORCH_INDEX, the image is several GB larger" >&2; \
    fi
COPY . .
RUN pip install --constraint constraints.txt ".[postgres,redis,parquet,uima]"

FROM base
COPY --from=build /opt/cqaal /opt/cqaal
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/cqaal cqaal \
    && install --directory --owner cqaal --group cqaal --mode 700 /var/lib/cqaal
USER 10001
WORKDIR /var/lib/cqaal
ENV CQAAL_HOME=/var/lib/cqaal CQAAL_HOST=0.0.0.0
VOLUME /var/lib/cqaal
EXPOSE 9090
CMD ["cqaal", "serve"]
