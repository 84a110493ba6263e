package dev.sortie.pools.ucloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.config.Secret;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UHostProvisionerTest {
    @Test
    void thePublishedExampleIsSignedAsPublished() {
        assertThat(UHostProvisioner.signature(
                        Map.of(
                                "Action",
                                "DescribeUHostInstance",
                                "Limit",
                                "10",
                                "Region",
                                "cn-bj2",
                                "PublicKey",
                                "ucloudsomeone@example.com1296235120854146120"),
                        new Secret("46f09bb9fab4f12dfc160dae12273d5332b5debe")))
                .isEqualTo("cba5cf5ec4d4233d206b1b54951e3787350a642f");
    }
}
