FROM busybox:1.37
COPY modules/job.sh modules/score/score.sh /module/
ENTRYPOINT ["sh", "/module/score.sh"]
