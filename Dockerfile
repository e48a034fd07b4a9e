FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
WORKDIR /source
RUN UV_PROJECT_ENVIRONMENT=/opt/parley uv sync --frozen --no-dev --no-editable --compile-bytecode \
    --all-extras --no-extra semantic-kernel

FROM python:3.14-slim
# Diagrams and the text in an SVG are drawn with these.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-dejavu-core && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 --create-home parley && install -d -o parley -m 700 /data
COPY --from=build /opt/parley /opt/parley
ENV PATH=/opt/parley/bin:$PATH PARLEY_DATA_DIR=/data
USER parley
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["parley", "serve", "--host", "0.0.0.0"]
