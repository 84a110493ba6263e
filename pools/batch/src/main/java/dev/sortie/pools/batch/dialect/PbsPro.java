package dev.sortie.pools.batch.dialect;

import java.io.IOException;
import java.util.List;

/** PBS Pro and OpenPBS. */
public final class PbsPro extends Pbs {
    public PbsPro() {
        super(-29, -27);
    }

    @Override
    public String name() {
        return "pbs";
    }

    @Override
    public List<String> size(Request request, BatchConfig.Header header) {
        return List.of("-l select=" + request.nodes()
                + String.join(
                        "",
                        Replies.options(
                                ":ncpus=",
                                request.cpus(),
                                ":mpiprocs=",
                                request.cpus(),
                                ":mem=",
                                request.memory() == 0 ? null : request.megabytes() + "mb",
                                ":ngpus=",
                                request.gpus() == 0 ? null : request.gpus(),
                                ":gpu_type=",
                                request.gpus() == 0 ? null : request.gpuType())));
    }

    @Override
    String describe(String ids) {
        return "qstat -f -F json " + ids;
    }

    @Override
    public String history(List<String> ids) {
        return tolerant(describe("-x " + String.join(" ", ids)));
    }

    @Override
    public List<JobStatus> listed(String reply) throws IOException {
        return reply.isBlank()
                ? List.of()
                : Replies.json(reply).path("Jobs").properties().stream()
                        .map(it -> job(
                                it.getKey(),
                                it.getValue().path("Job_Name").asText(),
                                it.getValue().path("job_state").asText(),
                                it.getValue().path("Exit_status").asText(),
                                it.getValue().path("comment").asText()))
                        .toList();
    }
}
