# One image for every process; compose.yaml says which each runs.
FROM python:3.11-slim

# Only the packages that Impasto needs, at the versions that it is tested with. This layer is
# several gigabytes, so it comes before the source.
WORKDIR /src
COPY pyproject.toml requirements.txt README.md LICENSE ./
COPY impasto/__init__.py impasto/
RUN pip install --no-cache-dir --constraint requirements.txt .
COPY . .
RUN pip install --no-cache-dir --no-deps --force-reinstall . \
    && useradd --create-home impasto \
    && install -d -o impasto /data

USER impasto
WORKDIR /data
ENV IMPASTO_HOME=/data/home HF_HOME=/data/models IMPASTO_LOG_FORMAT=json
EXPOSE 8000
ENTRYPOINT ["impasto"]
CMD ["serve", "--bind", "0.0.0.0:8000"]
