package dev.sortie.e2e.support;

import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import java.nio.file.Path;

/** The test bed's S3 server, reached without Sortie. A path starts with its bucket. */
public final class S3 {
    private S3() {}

    public static String newBucket() {
        return makeBucket("b" + Home.newId());
    }

    public static String makeBucket(String name) {
        curl("-X PUT", name);
        return name;
    }

    public static void put(String path, Path file) {
        curl("-H x-amz-content-sha256:UNSIGNED-PAYLOAD -T " + file, path);
    }

    public static void delete(String path) {
        curl("-X DELETE", path);
    }

    /** A file's text, or a bucket's listing. */
    public static String get(String path) {
        return curl("", path);
    }

    private static String curl(String options, String path) {
        return Harness.system(
                "curl -fsS --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY "
                        + options + " $AWS_ENDPOINT_URL_S3/" + path);
    }
}
